package dev.custody.client;

import static java.lang.System.Logger.Level.DEBUG;
import static java.lang.System.Logger.Level.WARNING;

import dev.custody.client.Protocol.Ack;
import dev.custody.client.Protocol.Checkpoint;
import dev.custody.client.Protocol.Failure;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * Takes a worker's part in checkpoints, one at a time on a thread of its own. The signal thread only posts to it, and
 * so stays free to hear of an abort or the job's end during an upload.
 */
final class Checkpointer implements AutoCloseable {

    private static final System.Logger LOG = System.getLogger(Checkpointer.class.getName());

    private static final class Attempt {
        final Checkpoint checkpoint;
        final Cancellation cancellation;
        boolean keepsGatePaused;
        boolean mayHaveWritten;

        @Nullable
        CompletedCheckpoint acknowledged;

        Attempt(Checkpoint checkpoint, Cancellation cancellation) {
            this.checkpoint = checkpoint;
            this.cancellation = cancellation;
        }
    }

    private final Assignment worker;
    private final State state;
    private final Gate gate;
    private final LocalDirectory local;
    private final Uploader uploader;
    private final Cancellation stopping;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(Threads.named("checkpoint"));
    private final Map<Long, Attempt> attempts = new ConcurrentHashMap<>();
    private volatile boolean restored;

    Checkpointer(Assignment worker, State state, Gate gate, LocalDirectory local, Executor io, Cancellation stopping) {
        this.worker = worker;
        this.state = state;
        this.gate = gate;
        this.local = local;
        this.uploader = new Uploader(worker, io);
        this.stopping = stopping;
    }

    void restored() {
        restored = true;
    }

    void triggered(Checkpoint checkpoint) {
        Attempt attempt = new Attempt(checkpoint, stopping.child());
        attempts.put(checkpoint.id(), attempt);
        thread.execute(() -> take(attempt));
    }

    /** False if this worker took no part in it. */
    boolean completed(Checkpoint checkpoint) {
        Attempt attempt = attempts.remove(checkpoint.id());
        if (attempt == null) {
            return false;
        }
        thread.execute(() -> {
            uploader.completed(checkpoint);
            announce(attempt);
        });
        return true;
    }

    void aborted(Checkpoint checkpoint) {
        Attempt attempt = attempts.remove(checkpoint.id());
        if (attempt == null) {
            return;
        }
        attempt.cancellation.request();
        Failure failure = checkpoint.failure();
        boolean routine =
                failure == null || List.of("SUBSUMED", "JOB_ENDED", "DECLINED").contains(failure.reason());
        LOG.log(routine ? DEBUG : WARNING, () -> "Checkpoint " + checkpoint.id() + " was aborted: " + failure);
        thread.execute(() -> {
            uploader.aborted(checkpoint);
            if (attempt.keepsGatePaused) {
                gate.resume();
            }
            if (attempt.mayHaveWritten && attempt.acknowledged == null) {
                askForSweep(checkpoint);
            }
        });
    }

    private void take(Attempt attempt) {
        if (!restored) {
            decline(attempt, "The worker is still restoring.", true);
            return;
        }
        Path directory = local.snapshot(attempt.checkpoint.id());
        try {
            attempt.cancellation.check();
            Snapshot snapshot = new Snapshot(attempt.checkpoint, directory, worker.tasks());
            cut(attempt, snapshot);
            attempt.mayHaveWritten = true;
            attempt.acknowledged = uploader.uploadAndAck(attempt.checkpoint, snapshot, attempt.cancellation);
        } catch (Throwable failure) {
            failed(attempt, failure);
        } finally {
            LocalDirectory.delete(directory);
        }
    }

    /** After the cut for a stop, nothing more may be processed unless Custody says that the stop was aborted. */
    private void cut(Attempt attempt, Snapshot snapshot) throws Exception {
        attempt.keepsGatePaused = attempt.checkpoint.stopsJob();
        try {
            if (!gate.pause()) {
                throw new CancellationException("The worker is stopping");
            }
            state.snapshot(snapshot);
        } finally {
            if (!attempt.keepsGatePaused) {
                gate.resume();
            }
            snapshot.seal();
        }
    }

    private void failed(Attempt attempt, Throwable failure) {
        boolean alreadyAborted = failure instanceof CustodyException refusal
                && List.of("LATE_ACK", "REGISTRATION_FAILED").contains(refusal.code());
        if (!alreadyAborted && !attempt.cancellation.isRequested()) {
            String reason = CustodyException.describe(failure);
            LOG.log(WARNING, "Declining checkpoint " + attempt.checkpoint.id() + ": " + reason, failure);
            decline(attempt, reason, false);
        }
    }

    private void decline(Attempt attempt, String reason, boolean notReady) {
        try {
            Retry retry = Retry.until(attempt.cancellation);
            worker.api()
                    .decline(
                            worker.job(),
                            attempt.checkpoint.id(),
                            worker.tasks().get(0),
                            reason,
                            notReady,
                            retry);
        } catch (CustodyException | CancellationException e) {
            LOG.log(DEBUG, "The checkpoint ended before its decline arrived", e);
        }
    }

    /**
     * Uploads may have landed after Custody swept the aborted checkpoint's directory. A late ack has it swept again now
     * rather than after the grace period. This one miscounts its files, so that it could never be accepted.
     */
    private void askForSweep(Checkpoint checkpoint) {
        Ack late = new Ack(List.of(), null, null, checkpoint.base(), 1, null);
        try {
            worker.api()
                    .ack(worker.job(), checkpoint.id(), Map.of(worker.tasks().get(0), late), Retry.BRIEFLY);
        } catch (CustodyException expected) {
            LOG.log(DEBUG, "The late ack was answered with {0}", expected.code());
        }
    }

    private void announce(Attempt attempt) {
        try {
            if (attempt.acknowledged != null) {
                state.completed(attempt.acknowledged);
            }
        } catch (Exception e) {
            LOG.log(WARNING, "The application failed on hearing of checkpoint " + attempt.checkpoint.id(), e);
        }
    }

    @Override
    public void close() {
        Threads.drain(thread);
    }
}
