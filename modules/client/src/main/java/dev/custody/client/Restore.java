package dev.custody.client;

import java.nio.file.Path;
import java.util.List;

/** A checkpoint on local disk. Its files are deleted once the restore has ended and every grant is closed. */
public final class Restore {

    /** Keeps the restored files on disk until it is closed. Closing it again does nothing. */
    public interface Grant extends AutoCloseable {
        @Override
        void close();
    }

    private final List<SavedTask> tasks;
    private final SpillFiles files;
    private final Path workDirectory;

    Restore(List<SavedTask> tasks, SpillFiles files, Path workDirectory) {
        this.tasks = List.copyOf(tasks);
        this.files = files;
        this.workDirectory = workDirectory;
    }

    /** The checkpoint's tasks that this worker {@linkplain State#needs needs}. */
    public List<SavedTask> tasks() {
        return tasks;
    }

    /** The task's files, laid out as they were in its snapshot. They are yours to read, link or move away. */
    public Path directory(SavedTask task) {
        return files.state(task.name());
    }

    /**
     * An empty directory for the live state, which lasts as long as the worker. It is on the same file system as the
     * restored files and the snapshots, so moves and hard links work between them.
     */
    public Path workDirectory() {
        return workDirectory;
    }

    /**
     * Keeps the files beyond the end of the restore, for a state that loads them in the background.
     *
     * @throws IllegalStateException if they are already deleted
     */
    public Grant grant() {
        return files.grant();
    }
}
