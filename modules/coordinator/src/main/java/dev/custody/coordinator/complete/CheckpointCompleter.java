package dev.custody.coordinator.complete;

import dev.custody.cleanup.RootFence;
import dev.custody.coordinator.complete.AbortReason.Abort;
import dev.custody.coordinator.state.LockedJob;
import dev.custody.coordinator.state.NativeJobStore;
import dev.custody.pipelines.Pipeline;
import dev.custody.platform.Fields;
import dev.custody.platform.Problem;
import dev.custody.platform.work.Background;
import dev.custody.registry.Checkpoint;
import dev.custody.registry.CheckpointVerifier;
import dev.custody.registry.Checkpoints;
import dev.custody.registry.Manifests;
import dev.custody.registry.Registry;
import dev.custody.storage.StorageException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.stereotype.Component;

/**
 * Makes COMPLETED mean restorable: once the last ack is in, checks the new files, writes the manifest, and only then
 * commits. Trouble with storage is no fault of the job's, so the attempt is repeated until the checkpoint's timeout.
 */
@Component
class CheckpointCompleter {

    private static final int MANY_FILES = 1000;

    /** The workers that wait for these threads bound them, and a pool would let one store that hangs hold up the others. */
    private final Executor listers = new SimpleAsyncTaskExecutor("list-new-files-");

    private final NativeJobStore jobStore;
    private final Checkpoints checkpoints;
    private final CheckpointVerifier verifier;
    private final Manifests manifests;
    private final Registry registry;
    private final JobLifecycle lifecycle;
    private final RootFence fence;
    private final CompletionDelays delays;

    CheckpointCompleter(
            NativeJobStore jobStore,
            Checkpoints checkpoints,
            CheckpointVerifier verifier,
            Manifests manifests,
            Registry registry,
            JobLifecycle lifecycle,
            RootFence fence,
            CompletionDelays delays) {
        this.jobStore = jobStore;
        this.checkpoints = checkpoints;
        this.verifier = verifier;
        this.manifests = manifests;
        this.registry = registry;
        this.lifecycle = lifecycle;
        this.fence = fence;
        this.delays = delays;
    }

    void complete(Checkpoint claimed) {
        Optional<Abort> fault;
        try {
            fault = verifyAndWriteManifest(jobStore.pipelineOf(claimed), claimed);
        } catch (StorageException | Problem e) {
            ifStillPending(
                    claimed,
                    (locked, checkpoint) -> delays.retryLater(locked, checkpoint, Fields.oneLine(e.getMessage())));
            return;
        }
        ifStillPending(claimed, (locked, checkpoint) -> commit(locked, checkpoint, fault));
    }

    private Optional<Abort> verifyAndWriteManifest(Pipeline pipeline, Checkpoint checkpoint) {
        fence.requireWritable(checkpoint.location());
        // After a failed attempt the listing may well fail again, and each manifest would be put together in vain.
        boolean overlap = checkpoint.size().newFiles() >= MANY_FILES
                && checkpoint.condition().waitingFor() == null;
        return (overlap ? verifyWhileWriting(pipeline, checkpoint) : verifyThenWrite(pipeline, checkpoint))
                .map(AbortReason.FILES_MISSING::because);
    }

    private Optional<String> verifyThenWrite(Pipeline pipeline, Checkpoint checkpoint) {
        Optional<String> missing = verifier.findLossAmongNewFiles(pipeline, checkpoint);
        if (missing.isEmpty()) {
            manifests.write(pipeline, checkpoint, () -> {});
        }
        return missing;
    }

    /** The manifest still appears only once the listing has confirmed the files. */
    private Optional<String> verifyWhileWriting(Pipeline pipeline, Checkpoint checkpoint) {
        CompletableFuture<Optional<String>> missing =
                CompletableFuture.supplyAsync(() -> verifier.findLossAmongNewFiles(pipeline, checkpoint), listers);
        try {
            manifests.write(pipeline, checkpoint, () -> {
                // An abort takes the files' rows, and the listing then misses none. So this asks after the listing.
                if (Background.await(missing).isPresent() || !isPending(checkpoint)) {
                    throw Problem.conflict("CHECKPOINT_RELEASED", "The " + checkpoint.title() + " cannot complete.");
                }
            });
            return Optional.empty();
        } catch (RuntimeException unwritten) {
            // What the listing found, or failed with, is the better reason.
            return Optional.of(Background.await(missing).orElseThrow(() -> unwritten));
        }
    }

    private boolean isPending(Checkpoint checkpoint) {
        return checkpoints
                .find(checkpoint.pipelineId(), checkpoint.id())
                .filter(Checkpoint::awaitsOutcome)
                .isPresent();
    }

    private void ifStillPending(Checkpoint claimed, BiConsumer<LockedJob, Checkpoint> work) {
        jobStore.lockedIfPresent(claimed.job(), locked -> {
            Checkpoint checkpoint = checkpoints.get(locked.job(), claimed.id());
            if (checkpoint.released()) {
                // An abort won the race, and its sweep may have run before the manifest landed. Even a write that
                // failed may have landed.
                registry.scheduleSweep(checkpoint);
            } else if (checkpoint.awaitsOutcome()) {
                work.accept(locked, checkpoint);
            }
        });
    }

    private void commit(LockedJob locked, Checkpoint checkpoint, Optional<Abort> fault) {
        fence.moveMarkerSoon(checkpoint.location());
        // A file of the base may have been found lost since this checkpoint was triggered.
        fault.or(() -> verifier.knownLoss(locked.pipeline(), checkpoint).map(AbortReason.FILES_MISSING::because))
                .ifPresentOrElse(
                        abort -> lifecycle.abortCheckpoint(locked, checkpoint, abort),
                        () -> lifecycle.completeCheckpoint(locked, checkpoint));
    }
}
