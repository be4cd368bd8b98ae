package dev.custody.client;

/** What an application supplies to be checkpointed. A worker never calls two of these methods at once. */
public interface State {

    /**
     * Builds the state from a checkpoint's files, which are on local disk and verified. It is called once, before any
     * step. When the job starts empty, there are no tasks to restore.
     */
    void restore(Restore restore) throws Exception;

    /**
     * Writes the state of each task into the snapshot. No step runs meanwhile, so keep it short: the upload comes
     * afterwards. An exception declines the checkpoint.
     */
    void snapshot(Snapshot snapshot) throws Exception;

    /**
     * Says whether this worker needs the files of a task of the checkpoint that it is about to restore. An exception
     * refuses the checkpoint before anything is downloaded.
     */
    default boolean needs(SavedTask task) throws Exception {
        return true;
    }

    /** Takes back a record that was {@linkplain Snapshot#addInFlight in flight}, after the restore and in order. */
    default void replay(SavedTask task, byte[] record) throws Exception {
        throw new UnsupportedOperationException("Task " + task.name() + " saved in-flight records, and "
                + getClass().getName() + " does not override replay to take them.");
    }

    /**
     * Hears that a checkpoint or savepoint is complete. Steps run meanwhile. A worker that dies or is closed first
     * never hears of it.
     */
    default void completed(CompletedCheckpoint checkpoint) throws Exception {}

    /** Lets go of files in the {@linkplain Restore#workDirectory work directory}, which is deleted next. */
    default void close() throws Exception {}
}
