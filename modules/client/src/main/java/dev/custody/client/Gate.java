package dev.custody.client;

/** Lets steps run side by side, and keeps them all out while a snapshot is cut or a stop is undecided. */
final class Gate {

    private int steps;
    private int pauses;
    private boolean closed;

    /** False once the gate is closed. */
    synchronized boolean enter() {
        while (pauses > 0 && !closed) {
            await();
        }
        if (closed) {
            return false;
        }
        steps++;
        return true;
    }

    synchronized void leave() {
        if (--steps == 0 && (pauses > 0 || closed)) {
            notifyAll();
        }
    }

    /** Waits for the running steps. False if the gate is closed, when one of them may have left the state half done. */
    synchronized boolean pause() {
        pauses++;
        while (steps > 0 && !closed) {
            await();
        }
        return !closed;
    }

    synchronized void resume() {
        pauses--;
        notifyAll();
    }

    synchronized void close() {
        closed = true;
        notifyAll();
    }

    /** Does not give up when interrupted, since the state is closed next. */
    synchronized void awaitLastStep() {
        boolean interrupted = false;
        while (steps > 0) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @SuppressWarnings("WaitNotInLoop") // The callers loop.
    private void await() {
        try {
            wait();
        } catch (InterruptedException e) {
            throw Cancellation.interrupted();
        }
    }
}
