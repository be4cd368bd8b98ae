package dev.custody.cleanup;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.util.concurrent.UncheckedExecutionException;
import dev.custody.platform.DatabaseClock;
import dev.custody.storage.Location;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import org.springframework.stereotype.Component;

/** Custody cannot fence the writers of other systems, so a plan's proof goes stale. This keeps one fresh for each plan in use. */
@Component
class Proofs {

    /** @param at when the owner began to look, by the database's clock */
    record Dated(FileOwner.Proof proof, Instant at) {}

    private static final Duration FRESH_FOR = Duration.ofMinutes(10);

    private final Cache<UUID, Dated> recent = CacheBuilder.newBuilder()
            .maximumSize(4)
            .expireAfterWrite(FRESH_FOR.dividedBy(2))
            .build();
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
        return new Dated(owners.named(plan.owner()).recheck(plan), at);
    }

    boolean isStale(Instant provenAt) {
        return provenAt.plus(FRESH_FOR).isBefore(clock.now());
    }

    /** Those of a batch's files that must stay. The owner is asked only once the batch's own proof is stale. */
    Map<Location, String> spare(Batch batch, List<Location> files) {
        UUID plan = batch.plan();
        if (plan == null || !isStale(requireNonNull(batch.provenAt()))) {
            return Map.of();
        }
        Dated cached = recent.getIfPresent(plan);
        if (cached != null && isStale(cached.at())) {
            recent.invalidate(plan);
        }
        try {
            return recent.get(plan, () -> recheck(plans.get(plan))).proof().spare(files);
        } catch (ExecutionException | UncheckedExecutionException e) {
            Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
            throw new IllegalStateException(e);
        }
    }

    /** A proof can be large, and the cache drops an old one only when it is touched. */
    void dropOld() {
        recent.cleanUp();
    }
}
