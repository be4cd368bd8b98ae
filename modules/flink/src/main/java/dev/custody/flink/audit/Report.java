package dev.custody.flink.audit;

import dev.custody.cleanup.Plan.Total;
import java.time.Instant;
import java.util.List;

/**
 * What an audit found, apart from the verdict on each file.
 *
 * @param asOf when the caller vouched, from which ages count back
 * @param outsideJobs the part of the totals that lies in no job's directory, such as savepoints
 * @param restorePoints how many {@code _metadata} files lie in the directories
 */
public record Report(
        Instant asOf,
        Totals totals,
        List<Job> jobs,
        Totals outsideJobs,
        int restorePoints,
        List<Broken> broken,
        List<Blocker> blockers) {

    public record Totals(Total needed, Total orphaned, Total unproven, Total missing) {}

    public enum State {
        /** It may be running or suspended. */
        UNPROVEN,
        ENDED,
        RETIRED
    }

    /**
     * One job's part of the totals.
     *
     * @param job Flink's id, or the directory where an id does not tell
     * @param totals of the files in its directories, and of those that its checkpoints miss
     * @param freedByEnding what would be orphans once it has ended, age and blockers aside
     * @param freedByRetiring the same if it is retired too, with what only it needs in ended jobs' directories
     * @param dependsOn the other jobs and directories in which its checkpoints need files
     */
    public record Job(
            String job,
            List<String> directories,
            State state,
            Instant lastWrite,
            int checkpoints,
            Totals totals,
            Total freedByEnding,
            Total freedByRetiring,
            List<String> dependsOn) {}

    /** A checkpoint or savepoint that Flink could not restore from. */
    public record Broken(String metadata, String cause, boolean setAside) {}
}
