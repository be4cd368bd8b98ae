package dev.custody.flink;

import static java.util.Objects.requireNonNullElse;

import dev.custody.flink.cluster.Listed;
import dev.custody.flink.cluster.Sighting;
import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.platform.DatabaseClock;
import dev.custody.registry.Checkpoint;
import dev.custody.storage.Location;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Completes the record of a job from storage, since polls lag and JobManagers forget, and finds the proofs of its end there. */
@Component
class Traces {

    /** The clocks of Flink, the store and the database may differ by this much. */
    private static final Duration SKEW = Duration.ofSeconds(5);

    private final StateFiles files;
    private final SavepointSearch search;
    private final RunStore store;
    private final SnapshotStore snapshots;
    private final AnswerStore answers;
    private final Runs runs;
    private final History history;
    private final Pipelines pipelines;
    private final DatabaseClock clock;

    Traces(
            StateFiles files,
            SavepointSearch search,
            RunStore store,
            SnapshotStore snapshots,
            AnswerStore answers,
            Runs runs,
            History history,
            Pipelines pipelines,
            DatabaseClock clock) {
        this.files = files;
        this.search = search;
        this.store = store;
        this.snapshots = snapshots;
        this.answers = answers;
        this.runs = runs;
        this.history = history;
        this.pipelines = pipelines;
        this.clock = clock;
    }

    /** Notes, once, that Custody sees the directory that Flink writes to. */
    void confirmDirectory(Run seen) {
        Location directory = seen.checkpointDirectory;
        if (!seen.checkpointsSeen
                && directory != null
                && !files.checkpointsIn(directory).isEmpty()) {
            runs.change(seen, (pipeline, run) -> run.checkpointsSeen = true);
        }
    }

    /**
     * Records what storage has of a job.
     *
     * @param proof of the end, if the caller has one. It commits together with the job's last snapshots
     * @return why the record may not be the job's last word, each as a clause
     */
    List<String> follow(Deployment deployment, Run seen, @Nullable String proof, @Nullable String outcome) {
        Instant at = clock.now();
        // The proofs are looked for first, so that whatever the job wrote before them is found.
        Optional<String> result = seen.isProven() ? Optional.empty() : result(deployment, seen);
        List<String> doubts = new ArrayList<>();
        List<Snapshot> stored = checkpoints(deployment, seen, doubts);
        List<Snapshot> found = new ArrayList<>(stored);
        found.addAll(savepoints(deployment, seen, stored, doubts));
        Set<Location> gone = gone(seen, found);
        boolean cleanedUp = stored.isEmpty() && isCleanedUp(seen);
        runs.change(seen, (pipeline, run) -> {
            enter(pipeline, run, found, gone);
            if (run.incarnation != seen.incarnation || !run.resumedAt.equals(seen.resumedAt)) {
                return;
            }
            boolean stopped = snapshots.finalSavepoint(run).isPresent();
            result.ifPresent(status -> run.prove("the job result store has its entry", status, at));
            if (cleanedUp && (seen.hasEnded() || stopped)) {
                run.prove("Flink has deleted its checkpoints, which it does after storing the result", "FINISHED", at);
            }
            if (proof != null) {
                run.prove(proof, requireNonNullElse(outcome, stopped ? "FINISHED" : Run.LOST), at);
            }
        });
        if (store.find(seen.job).filter(this::mayHaveCheckpointedUnseen).isPresent()) {
            doubts.add("it does not retain its checkpoints, and may have completed some after Custody last saw it");
        }
        return doubts;
    }

    /** An empty directory shows that a job had no checkpoint only if Flink would have left the last one there. */
    private boolean mayHaveCheckpointedUnseen(Run run) {
        return run.hasEnded()
                && !run.answersFinal
                && run.sourceKnown
                && snapshots.lastRestorable(run).isEmpty()
                && answers.get(run, Sighting.CHECKPOINT_CONFIG)
                        .at("/externalization/delete_on_cancellation")
                        .asBoolean(true);
    }

    List<String> follow(Deployment deployment, Run seen) {
        return follow(deployment, seen, null, null);
    }

    /** One listing can miss both the old and the new checkpoint of a job that runs, so this takes a second. */
    private boolean isCleanedUp(Run run) {
        Location directory = run.checkpointDirectory;
        return !run.isProven()
                && run.checkpointsSeen
                && directory != null
                && files.canSee(directory)
                && files.checkpointsIn(directory).stream()
                        .allMatch(older -> older.takenAt().isBefore(run.startedAt));
    }

    private Optional<String> result(Deployment deployment, Run run) {
        return Optional.ofNullable(deployment.jobResultDirectory())
                .flatMap(directory -> files.resultOf(
                        directory, run.externalId, Collections.max(List.of(run.startedAt, run.resumedAt))));
    }

    private void enter(Pipeline pipeline, Run run, List<Snapshot> found, Set<Location> gone) {
        for (Snapshot snapshot : found) {
            if (!snapshot.kind().isSavepoint()) {
                run.completed(snapshot.flinkId(), snapshot.location());
                run.checkpointsSeen = true;
            }
            if (!Listed.isTerminal(run.state) || snapshot.takenAt().isAfter(run.activeUntil.plus(SKEW))) {
                run.wasActiveAt(snapshot.takenAt().truncatedTo(ChronoUnit.SECONDS));
            }
        }
        history.add(pipeline, run, found);
        found.forEach(snapshot -> history.keep(history.recordOf(pipeline, run, snapshot)));
        history.release(pipeline, run.job, record -> gone.contains(record.location()));
    }

    /** With a fixed id or no subdirectory, other jobs' checkpoints lie there too, and only their times tell them apart. */
    private List<Snapshot> checkpoints(Deployment deployment, Run run, List<String> doubts) {
        Location known = run.checkpointDirectory;
        if (known != null && !files.canSee(known) && !run.answersFinal) {
            doubts.add("its checkpoints in " + known + " lie in no root, so a newer one may be out of sight");
        }
        List<Location> directories = known != null ? List.of(known) : files.directoriesOf(deployment, run.externalId);
        if (directories.size() > 1) {
            doubts.add("several directories have its id: " + directories);
            return List.of();
        }
        List<Snapshot> own = new ArrayList<>();
        for (Snapshot checkpoint : directories.stream()
                .flatMap(directory -> files.checkpointsIn(directory).stream())
                .toList()) {
            if (checkpoint.takenAt().isAfter(until(run))) {
                doubts.add(checkpoint.location() + " was written after its end, by a job that Custody has not seen");
            } else if (!checkpoint.takenAt().isBefore(run.startedAt) || isRecorded(run, checkpoint)) {
                own.add(checkpoint);
            }
        }
        own.stream()
                .filter(lower -> lower.takenAt()
                        .isAfter(own.get(own.size() - 1).takenAt().plus(SKEW)))
                .forEach(lower -> doubts.add(
                        lower.location() + " is newer than a checkpoint with a higher id, so two jobs wrote there"));
        return own;
    }

    private boolean isRecorded(Run run, Snapshot checkpoint) {
        return snapshots
                .find(run, checkpoint.flinkId())
                .filter(known -> known.location().equals(checkpoint.location()))
                .isPresent();
    }

    private List<Snapshot> savepoints(Deployment deployment, Run run, List<Snapshot> stored, List<String> doubts) {
        if (run.answersFinal && run.isProven()) {
            return List.of();
        }
        List<SavepointSearch.Findings> all = new ArrayList<>(List.of(search.triggered(run)));
        if (!run.answersFinal || !run.isListed()) {
            Optional<Snapshot> last = Stream.concat(snapshots.lastRestorable(run).stream(), stored.stream())
                    .max(Comparator.comparingLong(Snapshot::flinkId));
            all.add(search.byOthers(
                    deployment,
                    run,
                    last.map(Snapshot::flinkId).orElse(0L),
                    last.map(Snapshot::takenAt).orElse(run.startedAt),
                    until(run)));
        }
        all.forEach(findings -> doubts.addAll(findings.doubts()));
        return all.stream().flatMap(findings -> findings.savepoints().stream()).toList();
    }

    private Set<Location> gone(Run run, List<Snapshot> found) {
        Set<Location> there = found.stream().map(Snapshot::location).collect(Collectors.toSet());
        return pipelines.find(run.pipelineId).stream()
                .flatMap(pipeline -> history.kept(pipeline, run.job).stream())
                .filter(record -> !record.kind().isSavepoint() || run.isProven())
                .map(Checkpoint::location)
                .filter(location -> !there.contains(location)
                        && files.canSee(location)
                        && files.metadataOf(location).isEmpty())
                .collect(Collectors.toSet());
    }

    /** The last moment at which the job can have written. */
    private Instant until(Run run) {
        Instant proven = run.provenAt;
        if (proven == null) {
            return Instant.MAX;
        }
        return store.withIdPrefix(run.externalId).stream()
                .filter(other -> other.deploymentId == run.deploymentId && other.startedAt.isAfter(run.startedAt))
                .map(other -> other.startedAt)
                .reduce(proven.plus(SKEW), (one, other) -> one.isBefore(other) ? one : other);
    }
}
