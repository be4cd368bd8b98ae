package dev.custody.cleanup.queue;

import dev.custody.cleanup.RootFence;
import dev.custody.cleanup.fence.RootStore;
import dev.custody.cleanup.plan.PlanStore;
import dev.custody.cleanup.plan.Proofs;
import dev.custody.cleanup.trash.TrashMoves;
import dev.custody.cleanup.undo.KeptFiles;
import dev.custody.platform.metrics.StrandedWork;
import dev.custody.platform.work.Ability;
import dev.custody.platform.work.Chore;
import dev.custody.platform.work.Claimed;
import dev.custody.platform.work.Node;
import dev.custody.platform.work.Wakeups;
import dev.custody.storage.Deleter;
import dev.custody.storage.Root;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Each writable root has workers of its own, so that one that hangs holds up no other. */
@Configuration(proxyBeanMethods = false)
public class DeletionWorkers {

    /** How long a deleted file can be explained. */
    private static final Duration MEMORY = Duration.ofDays(3);

    private final Wakeups wakeups;

    DeletionWorkers(Wakeups wakeups) {
        this.wakeups = wakeups;
    }

    public static String chore(Root root) {
        return "delete-" + root.name();
    }

    @Bean
    Chore.Group deleteCondemnedFiles(
            RootFence fence,
            BatchClaims batches,
            Proofs proofs,
            KeptFiles kept,
            TrashMoves trash,
            EmptyDirectories directories,
            CleanupSettings settings,
            Node node,
            MeterRegistry meters) {
        Deletion.Services services = new Deletion.Services(batches, proofs, kept, trash, directories, settings);
        return new Chore.Group(fence.writableRoots().stream()
                .map(root -> new Deletion.RootContext(
                        root,
                        fence.markerOf(root),
                        new DeletionPace(root.deletesPerSecond()),
                        new DeletionMeters(root, meters)))
                .map(
                        in -> new Chore(
                                        chore(in.root()),
                                        Duration.ofSeconds(1),
                                        settings.workers(),
                                        () -> fence.isFitToDelete(in.root())
                                                && node.claiming(claim -> deleteOneBatch(in, services, claim)))
                                .whileAny(
                                        "select from deletion_batches where state <> 'DONE' and due_at < now() + interval '2 seconds'"))
                .toList());
    }

    @Bean
    StrandedWork.Source strandedDeletions(RootStore rows) {
        return abilities -> rows.withWorkBeyond(abilities).stream()
                .map(root -> new StrandedWork.Item("Deletions", Ability.write(root)))
                .toList();
    }

    @Bean
    Chore expireCleanupRecords(BatchStore batches, PlanStore plans, Proofs proofs, CleanupSettings settings) {
        return new Chore("expire-cleanup", Duration.ofMinutes(1), 1, () -> {
            proofs.dropOld();
            boolean morePlans = plans.expireOne(settings.planRetention());
            return batches.forgetDone(MEMORY) || morePlans;
        });
    }

    private boolean deleteOneBatch(Deletion.RootContext in, Deletion.Services services, UUID claim) {
        Optional<Claimed<Batch>> claimed = services.batches().claim(in.root(), claim);
        claimed.ifPresent(due -> {
            if (due.othersDue() && due.work().files().size() == Deleter.MAX_FILES) {
                // A full batch is the start of a backlog, for which each worker calls the next.
                wakeups.wake(chore(in.root()));
            }
            new Deletion(in, services, due.work(), claim).run();
        });
        return claimed.filter(Claimed::othersDue).isPresent();
    }
}
