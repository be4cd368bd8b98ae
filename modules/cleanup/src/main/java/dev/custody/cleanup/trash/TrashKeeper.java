package dev.custody.cleanup.trash;

import com.google.common.collect.Comparators;
import dev.custody.cleanup.RootFence;
import dev.custody.cleanup.queue.Retry;
import dev.custody.platform.Outages;
import dev.custody.platform.Problem;
import dev.custody.platform.database.DatabaseClock;
import dev.custody.platform.work.Chore;
import dev.custody.platform.work.Node;
import dev.custody.storage.Mount;
import dev.custody.storage.Root;
import dev.custody.storage.StorageException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.stereotype.Component;

/** Looks at each deposit soon after it was made, then ever less often, and a last time to purge it. */
@Component
class TrashKeeper {

    private static final Logger log = LoggerFactory.getLogger(TrashKeeper.class);

    /** One owner's slow answer must not hold up the healing of another's files. */
    private static final int WORKERS = 2;

    /** Until this age the time between looks doubles. After it, each look comes at four times the age of the last. */
    private static final Duration FRESH = Duration.ofMinutes(10);

    /** A look can be a whole scan, so at least this many times its cost passes before the next. */
    private static final int REST_PER_COST = 5;

    private static final Duration LONGEST_RETRY = Duration.ofMinutes(15);

    private final DepositStore deposits;
    private final BinUpkeep upkeep;
    private final Healing healing;
    private final Purges purges;
    private final RootFence fence;
    private final DatabaseClock clock;

    TrashKeeper(
            DepositStore deposits,
            BinUpkeep upkeep,
            Healing healing,
            Purges purges,
            RootFence fence,
            DatabaseClock clock) {
        this.deposits = deposits;
        this.upkeep = upkeep;
        this.healing = healing;
        this.purges = purges;
        this.fence = fence;
        this.clock = clock;
    }

    @Bean
    Chore.Group keepTrash(Node node, TrashImport imports) {
        return new Chore.Group(fence.writableRoots().stream()
                .flatMap(root -> Stream.of(
                        new Chore(
                                        "trash-" + root.name(),
                                        Duration.ofSeconds(2),
                                        WORKERS,
                                        () -> fence.isFitToDelete(root)
                                                && node.claiming(claim -> lookAtOne(root, claim)))
                                .whileAny("select from trash_deposits where due_at < now() + interval '2 seconds'"),
                        preparation(root, imports)))
                .toList());
    }

    /** What a node does for a root once it trusts it: its first pass applies the setting and imports unknown bins. */
    private Chore preparation(Root root, TrashImport imports) {
        AtomicBoolean done = new AtomicBoolean();
        return Chore.every("trash-setup-" + root.name(), Duration.ofSeconds(5), () -> {
            if (!done.get() && fence.isTrusted(root.location())) {
                deposits.applySetting(root);
                imports.importUnknown(root);
                done.set(true);
            }
            if (done.get() && !root.trashFor().isZero()) {
                root.mount().ifPresent(Mount::keepSpareRoom);
            }
        });
    }

    private boolean lookAtOne(Root root, UUID claim) {
        Deposit deposit = deposits.claim(root, claim).orElse(null);
        if (deposit == null) {
            return false;
        }
        Instant began = clock.now();
        try {
            deposits.finishLook(deposit, claim, look(deposit, began).orElse(null), null);
        } catch (RuntimeException e) {
            if (!(e instanceof Problem || e instanceof StorageException || Outages.isTemporary(e))) {
                log.error("The look at the trash of plan {} met an unexpected failure", deposit.plan(), e);
            }
            Instant next = Retry.isThisNodesFault(e)
                    ? clock.now().plus(DepositStore.FIRST_LOOK)
                    : Comparators.min(nextLook(deposit, began), clock.now().plus(LONGEST_RETRY));
            deposits.finishLook(deposit, claim, next, Retry.cause(e));
        }
        return true;
    }

    /** Returns when to look next; empty once nothing of the deposit is left. */
    private Optional<Instant> look(Deposit deposit, Instant began) {
        fence.requireWritable(deposit.root());
        upkeep.settle(deposit);
        List<Bin> left = upkeep.tidy(deposit);
        boolean due = !deposit.purgeAt().isAfter(began);
        // An owner's answer can cost a scan, which is wasted while a pause keeps the purge waiting.
        if (!deposit.held() && !(due && fence.isPaused(deposit.root()))) {
            int healed = healing.askOwner(deposit, due);
            if (due) {
                purge(deposit, began);
            }
            if (due || healed > 0) {
                left = upkeep.tidy(deposit);
            }
        }
        if (left.isEmpty()) {
            return Optional.empty();
        }
        // Without files, or past its time, it only waits: for the queue, for a move to settle, or for a pause or an
        // undo to end.
        boolean hasFiles = left.stream().anyMatch(bin -> bin.trashed() > 0);
        Instant next =
                due || !hasFiles ? afterRest(began) : Comparators.min(nextLook(deposit, began), deposit.purgeAt());
        return Optional.of(next);
    }

    /** A purge that is refused is tried again soon. It is a problem for a person only if that is not its first doubt. */
    private void purge(Deposit deposit, Instant askedAt) {
        Instant doubtedAt = deposit.doubtedAt();
        boolean doubtedWhileDue = doubtedAt != null && doubtedAt.isAfter(deposit.purgeAt());
        if (!purges.purge(deposit, askedAt) && doubtedWhileDue) {
            throw Purges.unsettled();
        }
    }

    private Instant nextLook(Deposit deposit, Instant began) {
        Instant now = clock.now();
        Duration age = Duration.between(deposit.movedAt(), now);
        Duration byAge = age.compareTo(FRESH) < 0 ? age : age.multipliedBy(3);
        return Comparators.max(now.plus(byAge), afterRest(began));
    }

    private Instant afterRest(Instant began) {
        Instant now = clock.now();
        return now.plus(Comparators.max(
                DepositStore.FIRST_LOOK, Duration.between(began, now).multipliedBy(REST_PER_COST)));
    }
}
