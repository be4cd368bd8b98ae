package dev.custody.flink;

import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which snapshot a pipeline restarts from, going by the record alone.
 *
 * @param runs the pipeline's, newest first
 * @param last the newest run's newest checkpoint, or a newer stop savepoint that it has not run past
 * @param doubts why that may not be the run's last word
 */
record Choice(List<Run> runs, @Nullable Snapshot last, List<String> doubts) {

    /** Empty if the newest job never had state. It throws rather than give something older or emptier than it should. */
    Optional<Location> location() {
        Run run = runs.get(0);
        runs.stream().skip(1).filter(other -> overlap(other, run)).findFirst().ifPresent(other -> {
            throw ambiguous("%s and %s ran at the same time under one name. Assign one of them to another pipeline."
                    .formatted(other.title(), run.title()));
        });
        if (!doubts.isEmpty()) {
            throw ambiguous("The last state of %s is in doubt: %s.".formatted(run.title(), doubts.get(0)));
        }
        if (run.highestCheckpoint > (last == null ? 0 : last.flinkId())) {
            throw Problem.conflict(
                    "RESTORE_POINT_BROKEN",
                    "%s completed checkpoint %d in a place that Custody cannot read, such as the JobManager's memory."
                            .formatted(run.title(), run.highestCheckpoint));
        }
        if (run.state.equals("FINISHED") && (last == null || !last.kind().isSavepoint())) {
            throw Problem.conflict(
                    "RESTORE_POINT_BROKEN",
                    "%s finished, and no stop savepoint of it was found. Either its input ended, or it was stopped into a directory that Custody does not watch."
                            .formatted(run.title()));
        }
        if (last != null) {
            return Optional.of(last.location());
        }
        if (!run.sourceKnown) {
            throw ambiguous(
                    "%s has no checkpoint, and Custody did not see what it restored from. If it never ran, assign it to another pipeline."
                            .formatted(run.title()));
        }
        return Optional.ofNullable(run.source);
    }

    String why() {
        Run run = runs.get(0);
        String what = last == null
                ? "It is what %s restored from, which has completed no checkpoint.".formatted(run.title())
                : "It is the last %s of %s.".formatted(last.kind().noun(), run.title());
        return what + (run.isProven() ? " That job has ended, because " + run.proof + "." : " That job may still run.");
    }

    static boolean overlap(Run older, Run newer) {
        return older.activeUntil.isAfter(newer.startedAt);
    }

    static Problem ambiguous(String detail) {
        return Problem.conflict("RESTORE_POINT_AMBIGUOUS", detail);
    }
}
