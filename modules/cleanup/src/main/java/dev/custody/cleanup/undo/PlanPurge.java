package dev.custody.cleanup.undo;

import dev.custody.cleanup.DeletionQueue;
import dev.custody.cleanup.RootFence;
import dev.custody.cleanup.Tally;
import dev.custody.cleanup.report.TrashReports;
import dev.custody.cleanup.trash.BinUpkeep;
import dev.custody.cleanup.trash.Deposit;
import dev.custody.cleanup.trash.DepositStore;
import dev.custody.cleanup.trash.Healing;
import dev.custody.cleanup.trash.Purges;
import dev.custody.operations.OperationHandler;
import dev.custody.platform.Problem;
import dev.custody.platform.database.DatabaseClock;
import dev.custody.platform.work.WrongNode;
import dev.custody.storage.StorageException;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Purges a plan's trash ahead of its time, and waits until the space is free. */
@Component
class PlanPurge implements OperationHandler<PlanPurge.Request> {

    static final String TYPE = "PURGE";

    private static final int TRIES = 3;

    /** @param force true to purge without asking the files' owner, for when it cannot answer */
    record Request(UUID plan, boolean force) {}

    /** @param restored the files that have come back instead, now or earlier */
    record Result(UUID plan, long purged, long freedBytes, long restored) {}

    private final DepositStore deposits;
    private final BinUpkeep upkeep;
    private final Healing healing;
    private final Purges purges;
    private final DeletionQueue queue;
    private final TrashReports reports;
    private final RootFence fence;
    private final DatabaseClock clock;

    PlanPurge(
            DepositStore deposits,
            BinUpkeep upkeep,
            Healing healing,
            Purges purges,
            DeletionQueue queue,
            TrashReports reports,
            RootFence fence,
            DatabaseClock clock) {
        this.deposits = deposits;
        this.upkeep = upkeep;
        this.healing = healing;
        this.purges = purges;
        this.queue = queue;
        this.reports = reports;
        this.fence = fence;
        this.clock = clock;
    }

    @Override
    public String type() {
        return TYPE;
    }

    @Override
    public Class<Request> requestType() {
        return Request.class;
    }

    @Override
    public Step advance(Request request, Attempt attempt) {
        UUID plan = request.plan();
        if (attempt.progress(Tally.class).isEmpty()) {
            purge(plan, request.force());
            attempt.report(queue.tally(Purges.originOf(plan)));
        }
        return queue.tally(Purges.originOf(plan)).await(attempt).orElseGet(() -> {
            deposits.of(plan).forEach(upkeep::tidy);
            TrashReports.PlanTrash trash = reports.of(plan);
            return new Step.Done(new Result(plan, trash.purged(), trash.purgedBytes(), trash.restored()));
        });
    }

    private void purge(UUID plan, boolean force) {
        for (int tries = 0; tries < TRIES; tries++) {
            if (askAndPurge(plan, force)) {
                return;
            }
            if (deposits.of(plan).stream().anyMatch(Deposit::held)) {
                throw TrashControls.undoRunning(plan);
            }
        }
        throw Purges.unsettled();
    }

    /** The owner answers for every root before any is purged. False if something has come in between. */
    private boolean askAndPurge(UUID plan, boolean force) {
        List<Deposit> all = deposits.of(plan);
        all.forEach(deposit -> fence.requireActive(deposit.root()));
        upkeep.settle(plan);
        Instant askedAt = clock.now();
        if (!force) {
            all.forEach(this::askOwner);
        }
        return all.stream().allMatch(deposit -> purges.purge(deposit, askedAt));
    }

    private void askOwner(Deposit deposit) {
        try {
            healing.askOwner(deposit, true);
        } catch (WrongNode elsewhere) {
            throw elsewhere;
        } catch (Problem | StorageException e) {
            throw Problem.conflict(
                    "PURGE_UNCHECKED",
                    "Nothing was purged, because Custody could not make sure that none of the files is needed. %s Mend that, or purge with 'force'."
                            .formatted(e.getMessage()));
        }
    }
}
