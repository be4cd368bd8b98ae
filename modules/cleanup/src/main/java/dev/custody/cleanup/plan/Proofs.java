package dev.custody.cleanup.plan;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.Comparators;
import dev.custody.cleanup.FileOwner;
import dev.custody.cleanup.Plan;
import dev.custody.cleanup.queue.Batch;
import dev.custody.cleanup.queue.FileOwners;
import dev.custody.platform.database.DatabaseClock;
import dev.custody.platform.work.Background;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.springframework.stereotype.Component;

/**
 * Custody cannot fence the writers of other systems, so a plan's proof goes stale with time. A pause, a freeze or a failed
 * attempt voids it at once, since that is when people step in and start things. This keeps one fresh for each plan in use.
 */
@Component
public class Proofs {

    /** A proof that its owner began {@code at} one time and finished at {@code madeAt}, by the database's clock. */
    public record Dated(FileOwner.Proof proof, Instant at, Instant madeAt) {}

    /** A proof lasts this many times as long as it took, so that proving stays a small part of a long deletion. */
    private static final int LIFE_PER_COST = 10;

    private static final Duration SHORTEST_LIFE = Duration.ofSeconds(15);
    private static final Duration LONGEST_LIFE = Duration.ofMinutes(10);

    /** Holds futures, because a plain cache would run a recheck under a lock that other plans share. */
    private final AsyncCache<UUID, Dated> recent = Caffeine.newBuilder()
            .maximumSize(4)
            .expireAfterWrite(LONGEST_LIFE.dividedBy(2))
            .executor(Runnable::run)
            .buildAsync();

    private final FileOwners owners;
    private final PlanStore plans;
    private final DatabaseClock clock;

    Proofs(FileOwners owners, PlanStore plans, DatabaseClock clock) {
        this.owners = owners;
        this.plans = plans;
        this.clock = clock;
    }

    Dated recheck(Plan plan) {
        Instant at = clock.now();
        FileOwner.Proof proof = owners.named(plan.owner()).recheck(plan);
        return new Dated(proof, at, clock.now());
    }

    /** What a batch may be deleted by now. There is none, and none is needed, if its owner gave the files up for good. */
    public Optional<Dated> of(Batch batch) {
        UUID plan = batch.plan();
        if (plan == null) {
            return Optional.empty();
        }
        // The proof that queued the batch spared none of its files.
        Dated own = new Dated(files -> Map.of(), requireNonNull(batch.provenAt()), batch.condemnedAt());
        Instant notBefore = Comparators.max(own.at(), batch.interruptedAt());
        return Optional.of(stands(own, notBefore) ? own : shared(plan, notBefore));
    }

    private boolean stands(Dated proof, Instant notBefore) {
        Duration earned = Duration.between(proof.at(), proof.madeAt()).multipliedBy(LIFE_PER_COST);
        Duration life = Comparators.min(Comparators.max(earned, SHORTEST_LIFE), LONGEST_LIFE);
        return !proof.at().isBefore(notBefore) && proof.at().plus(life).isAfter(clock.now());
    }

    private Dated shared(UUID plan, Instant notBefore) {
        while (true) {
            Dated cached = recent.synchronous().getIfPresent(plan);
            if (cached != null && !stands(cached, notBefore)) {
                recent.synchronous().asMap().remove(plan, cached);
            }
            // This may join a recheck that another worker began before the interruption.
            Dated proof = cachedOrNew(plan);
            if (!proof.at().isBefore(notBefore)) {
                return proof;
            }
        }
    }

    private Dated cachedOrNew(UUID plan) {
        CompletableFuture<Dated> own = new CompletableFuture<>();
        CompletableFuture<Dated> first = recent.asMap().putIfAbsent(plan, own);
        if (first == null) {
            first = own.completeAsync(() -> recheck(plans.get(plan)), Runnable::run);
        }
        return Background.await(first);
    }

    /** A proof can be large, and the cache drops an old one only when it is touched. */
    public void dropOld() {
        recent.synchronous().cleanUp();
    }
}
