package dev.custody.client;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Hands fetched files and in-flight records to the application. It has a grant on them until it is closed. */
final class Drainer implements AutoCloseable {

    private final Restore restore;
    private final SpillFiles spill;
    private final List<SavedTask> withRecords;
    private final Restore.Grant grant;

    private Drainer(Restore restore, SpillFiles spill, List<SavedTask> withRecords) {
        this.restore = restore;
        this.spill = spill;
        this.withRecords = withRecords;
        this.grant = spill.grant();
    }

    /** Reads the records through once, so that the application is not given the first half of an unreadable file. */
    static Drainer prepare(List<SavedTask> tasks, SpillFiles spill, Path workDirectory, Cancellation cancellation)
            throws IOException {
        List<SavedTask> withRecords = tasks.stream()
                .filter(task -> Files.exists(spill.inFlight(task.name())))
                .toList();
        for (SavedTask task : withRecords) {
            InFlightRecords.read(spill.inFlight(task.name()), task.name(), record -> cancellation.check());
        }
        return new Drainer(new Restore(tasks, spill, Files.createDirectories(workDirectory)), spill, withRecords);
    }

    void drainInto(State state, Cancellation cancellation) throws Exception {
        state.restore(restore);
        for (SavedTask task : withRecords) {
            InFlightRecords.read(spill.inFlight(task.name()), task.name(), record -> {
                cancellation.check();
                state.replay(task, record);
            });
        }
    }

    @Override
    public void close() {
        grant.close();
    }
}
