package dev.custody.client;

import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;

/** The local copy of a checkpoint. It exists from the first grant until the release of the last. */
final class SpillFiles {

    private final Path root;
    private int grants;
    private boolean deleted;

    SpillFiles(Path root) {
        this.root = root;
    }

    Path state(String task) {
        return root.resolve("state").resolve(task);
    }

    /** Apart from the state, so that the application may move a task's whole directory away. */
    Path inFlight(String task) {
        return root.resolve("in-flight").resolve(task);
    }

    synchronized Restore.Grant grant() {
        if (deleted) {
            throw new IllegalStateException("The restored files are gone. Take the grant during the restore.");
        }
        grants++;
        AtomicBoolean open = new AtomicBoolean(true);
        return () -> {
            if (open.getAndSet(false)) {
                release();
            }
        };
    }

    private synchronized void release() {
        if (--grants == 0) {
            deleted = true;
            LocalDirectory.delete(root);
        }
    }
}
