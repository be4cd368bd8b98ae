package dev.custody.coordinator;

import dev.custody.cleanup.RootFence;
import dev.custody.coordinator.AbortReason.Abort;
import dev.custody.pipelines.Job;
import dev.custody.pipelines.Jobs;
import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.platform.Chore;
import dev.custody.platform.Node;
import dev.custody.platform.Problem;
import dev.custody.registry.Checkpoint;
import dev.custody.registry.Checkpoints;
import dev.custody.registry.Losses;
import dev.custody.registry.Manifests;
import dev.custody.registry.Registry;
import dev.custody.registry.Verifier;
import dev.custody.storage.StorageException;
import java.time.Duration;
import java.util.Optional;
import org.springframework.context.annotation.Bean;
import org.springframework.stereotype.Component;

/** Makes COMPLETED mean restorable: with the last ack in, it checks the new files, writes the manifest, and only then commits. */
@Component
class Completer {

    static final String CHORE = "complete-checkpoints";

    private static final int WORKERS = 8;

    private final Runs runs;
    private final PendingStore pending;
    private final Jobs jobs;
    private final Pipelines pipelines;
    private final Checkpoints checkpoints;
    private final Verifier verifier;
    private final Manifests manifests;
    private final Losses losses;
    private final Registry registry;
    private final Outcomes outcomes;
    private final RootFence fence;

    Completer(
            Runs runs,
            PendingStore pending,
            Jobs jobs,
            Pipelines pipelines,
            Checkpoints checkpoints,
            Verifier verifier,
            Manifests manifests,
            Losses losses,
            Registry registry,
            Outcomes outcomes,
            RootFence fence) {
        this.runs = runs;
        this.pending = pending;
        this.jobs = jobs;
        this.pipelines = pipelines;
        this.checkpoints = checkpoints;
        this.verifier = verifier;
        this.manifests = manifests;
        this.losses = losses;
        this.registry = registry;
        this.outcomes = outcomes;
        this.fence = fence;
    }

    @Bean
    Chore completeCheckpoints(Node node) {
        return new Chore(
                CHORE,
                Duration.ofSeconds(1),
                WORKERS,
                () -> node.claiming(claim -> {
                    Optional<Pending> claimed = pending.claimAcknowledged(claim);
                    claimed.ifPresent(this::complete);
                    return claimed.isPresent();
                }));
    }

    private void complete(Pending claimed) {
        Job job = jobs.get(claimed.job());
        Optional<Abort> fault = prove(pipelines.get(job.pipeline()), checkpoints.get(job, claimed.checkpoint()));
        runs.lockedIfPresent(job.id(), run -> commit(run, checkpoints.get(run.job(), claimed.checkpoint()), fault));
    }

    private Optional<Abort> prove(Pipeline pipeline, Checkpoint checkpoint) {
        try {
            fence.requireWritable(checkpoint.location());
            Optional<String> missing = verifier.checkNewFiles(pipeline, checkpoint);
            if (missing.isEmpty()) {
                manifests.write(pipeline, checkpoint);
            }
            return missing.map(AbortReason.FILES_MISSING::because);
        } catch (StorageException | Problem e) {
            return Optional.of(AbortReason.STORAGE_ERROR.because(String.valueOf(e.getMessage())));
        }
    }

    private void commit(Run run, Checkpoint checkpoint, Optional<Abort> fault) {
        if (checkpoint.released()) {
            // An abort won the race, and its sweep may have run before our manifest landed.
            registry.sweep(checkpoint);
        } else if (checkpoint.awaitsOutcome()) {
            // A file of the base may have been found lost since this one was triggered.
            fault.or(() -> losses.knownOf(run.pipeline(), checkpoint).map(AbortReason.FILES_MISSING::because))
                    .ifPresentOrElse(
                            abort -> outcomes.abort(run, checkpoint, abort), () -> outcomes.complete(run, checkpoint));
        }
    }
}
