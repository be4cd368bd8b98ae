package dev.custody.client;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Restores a state in three stages: fetch, prepare, drain.
 *
 * <p>Exactly one stage owns the spill files at a time. It either hands them to the next, or fails and lets go of them.
 * Cancellation has no path of its own, because a canceller that cleaned up could delete under a stage that still reads:
 * it shows as a stage's failure, or comes too late and the restore succeeds. The executor is never interrupted.
 */
final class StagedRestore {

    private interface Stage {
        void run() throws Exception;
    }

    private final Assignment worker;
    private final State state;
    private final LocalDirectory local;
    private final Executor executor;
    private final Cancellation cancellation;
    private final SpillFiles spill;
    private final CompletableFuture<Void> outcome = new CompletableFuture<>();
    private volatile @Nullable Hold hold;

    StagedRestore(Assignment worker, State state, LocalDirectory local, Executor executor, Cancellation cancellation) {
        this.worker = worker;
        this.state = state;
        this.local = local;
        this.executor = executor;
        this.cancellation = cancellation;
        this.spill = new SpillFiles(local.spill());
    }

    /** The outcome is known only after the hold and the stages' grants are released. */
    CompletableFuture<Void> start(Fetcher fetcher, Duration holdTtl) {
        Restore.Grant grant = spill.grant();
        handOff(grant::close, () -> fetch(fetcher, holdTtl, grant));
        return outcome;
    }

    private void fetch(Fetcher fetcher, Duration holdTtl, Restore.Grant grant) throws Exception {
        local.abandonedHolds().forEach(note -> Hold.releaseAbandoned(worker.api(), note));
        Job.RestorePoint point = worker.job().restorePoint();
        if (point != null) {
            hold = Hold.take(worker, point, holdTtl, local.holdFile(), cancellation);
        }
        List<SavedTask> tasks = point == null ? List.of() : fetcher.fetch(point, state, spill, cancellation);
        handOff(grant::close, () -> prepare(tasks, grant));
    }

    private void prepare(List<SavedTask> tasks, Restore.Grant grant) throws Exception {
        Drainer drainer = Drainer.prepare(tasks, spill, local.work(), cancellation);
        grant.close();
        handOff(drainer::close, () -> drain(drainer));
    }

    private void drain(Drainer drainer) throws Exception {
        drainer.drainInto(state, cancellation);
        end(drainer::close, null);
    }

    /**
     * Makes a stage the owner of the files, and is the last thing that the previous owner does. A stage that the
     * executor rejects will never run, so its submitter lets go for it.
     */
    private void handOff(Runnable letGo, Stage stage) {
        try {
            executor.execute(() -> {
                try {
                    cancellation.check();
                    stage.run();
                } catch (Throwable failure) {
                    end(letGo, failure);
                }
            });
        } catch (RejectedExecutionException e) {
            end(letGo, e);
        }
    }

    private void end(Runnable letGo, @Nullable Throwable failure) {
        try {
            letGo.run();
            Hold held = hold;
            if (held != null) {
                held.close();
            }
        } finally {
            if (failure == null) {
                outcome.complete(null);
            } else {
                outcome.completeExceptionally(failure);
            }
        }
    }
}
