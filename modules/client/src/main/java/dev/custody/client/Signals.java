package dev.custody.client;

import dev.custody.client.Protocol.Checkpoint;
import dev.custody.client.Protocol.Signal;
import java.time.Duration;
import java.util.List;

/** Follows a job's signals by long poll, through any outage, and passes them to the checkpointer. */
final class Signals {

    private static final Duration WAIT = Duration.ofSeconds(25);

    private final Assignment worker;
    private final Checkpointer checkpointer;
    private final Retry retry;
    private volatile long seen;
    private volatile long newestTriggered;
    private volatile long newestCompleted;

    Signals(Assignment worker, Checkpointer checkpointer, Retry retry) {
        this.worker = worker;
        this.checkpointer = checkpointer;
        this.retry = retry;
    }

    /** Returns when the job has ended. {@code onEnd} runs first, so that no step follows an abort that the end caused. */
    void follow(Runnable onEnd) {
        boolean ended = false;
        while (!ended) {
            List<Signal> signals = worker.api().signals(worker.job(), seen, WAIT, retry);
            ended = signals.stream().anyMatch(signal -> signal.type().equals("ENDED"));
            if (ended) {
                onEnd.run();
            }
            for (Signal signal : signals) {
                if (signal.checkpoint() != null) {
                    dispatch(signal.type(), signal.checkpoint(), ended);
                }
                seen = signal.seq();
            }
        }
    }

    /** A signal shows its checkpoint as it is now, which may be further on than the signal's type. */
    private void dispatch(String type, Checkpoint checkpoint, boolean ended) {
        switch (type) {
            case "TRIGGERED" -> {
                newestTriggered = checkpoint.id();
                if (checkpoint.isPending()) {
                    checkpointer.triggered(checkpoint);
                }
            }
            case "ABORTED" -> checkpointer.aborted(checkpoint);
            case "COMPLETED" -> {
                if (!checkpointer.completed(checkpoint) && !ended) {
                    // This worker's state is that of the job's start. Acking it would take the pipeline back in time.
                    throw new IllegalStateException("Another worker has already run these tasks in checkpoint "
                            + checkpoint.id() + ". A restart needs a new job.");
                }
                if (!checkpoint.isSavepoint()) {
                    newestCompleted = checkpoint.id();
                }
            }
            default -> {}
        }
    }

    /** Asks Custody, because the poll may be behind. Any checkpoint with a greater id is cut after this call. */
    long newestTriggered() {
        long after = seen;
        long newest = newestTriggered;
        while (true) {
            List<Signal> signals = worker.api().signals(worker.job(), after, Duration.ZERO, retry);
            if (signals.isEmpty()) {
                return newest;
            }
            for (Signal signal : signals) {
                after = signal.seq();
                newest = Math.max(
                        newest,
                        signal.checkpoint() == null ? 0 : signal.checkpoint().id());
            }
        }
    }

    long newestCompleted() {
        return newestCompleted;
    }
}
