package dev.custody.cleanup.trash;

import dev.custody.cleanup.Condemned;
import dev.custody.cleanup.DeletionQueue;
import dev.custody.cleanup.Origin;
import dev.custody.cleanup.Plan;
import dev.custody.cleanup.plan.PlanStore;
import dev.custody.cleanup.trash.TrashedFile.State;
import dev.custody.operations.audit.AuditLog;
import dev.custody.platform.Problem;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** Hands a deposit's files to the deletion queue for good, so that the fence, pauses, pace and retries hold for a purge too. */
@Component
public class Purges {

    /** The owner of a purge's batches on the deletion queue, whose scope is the plan. */
    public static final String OWNER = "trash";

    private static final Logger log = LoggerFactory.getLogger(Purges.class);

    private final BinStore bins;
    private final DepositStore deposits;
    private final PlanStore plans;
    private final DeletionQueue queue;
    private final AuditLog audit;
    private final TransactionTemplate transactions;

    Purges(
            BinStore bins,
            DepositStore deposits,
            PlanStore plans,
            DeletionQueue queue,
            AuditLog audit,
            TransactionTemplate transactions) {
        this.bins = bins;
        this.deposits = deposits;
        this.plans = plans;
        this.queue = queue;
        this.audit = audit;
        this.transactions = transactions;
    }

    public static Origin originOf(UUID plan) {
        return new Origin(OWNER, plan.toString(), "purge");
    }

    /**
     * All of it is one transaction, so that an undo finds either the whole deposit or nothing. Returns false if an undo has
     * begun, the owner's answer is out of date, or the root is paused or frozen.
     *
     * @param deposit as it was before the owner was asked
     * @param askedAt when the owner was last asked. A file that reached the trash since then stays
     */
    public boolean purge(Deposit deposit, Instant askedAt) {
        return Boolean.TRUE.equals(transactions.execute(transaction -> {
            if (!deposits.lockForPurge(deposit)) {
                return false;
            }
            Plan.Total purged = bins.of(deposit).stream()
                    .map(bin -> condemn(bin, askedAt))
                    .reduce(Plan.Total.NONE, Plan.Total::plus);
            if (purged.files() > 0) {
                log.info("Purging {} files of plan {} from the trash.", purged.files(), deposit.plan());
                audit.record(
                        "TRASH_PURGED",
                        plans.get(deposit.plan()).subject(),
                        Map.of(
                                "plan",
                                deposit.plan(),
                                "root",
                                deposit.root(),
                                "files",
                                purged.files(),
                                "bytes",
                                purged.bytes()));
            }
            return true;
        }));
    }

    public static Problem unsettled() {
        return Problem.conflict(
                "PURGE_UNCHECKED", "Signs that some of the files may be needed keep coming while Custody checks them.");
    }

    private Plan.Total condemn(Bin bin, Instant askedAt) {
        List<TrashedFile> asked = bins.files(bin, State.TRASHED).stream()
                .filter(file -> file.changedAt().isBefore(askedAt))
                .toList();
        List<Condemned> copies = bins.change(bin, asked, State.TRASHED, State.PURGED).stream()
                .map(file -> Condemned.of(file.copy(), file.original().size()))
                .toList();
        queue.condemn(
                originOf(bin.plan()),
                "It lay in the trash of plan " + bin.plan() + ", which was purged.",
                bin.directory(),
                copies);
        return new Plan.Total(
                copies.size(), copies.stream().mapToLong(Condemned::size).sum());
    }
}
