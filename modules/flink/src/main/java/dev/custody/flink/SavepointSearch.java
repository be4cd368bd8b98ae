package dev.custody.flink;

import dev.custody.flink.metadata.Metadata;
import dev.custody.pipelines.CheckpointKind;
import dev.custody.registry.Checkpoints;
import dev.custody.storage.Location;
import dev.custody.storage.StoredFile;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Finds the savepoints that Flink did not get to tell of. */
@Component
class SavepointSearch {

    /** @param doubts why a savepoint may be the job's last word though it cannot be taken for that, each as a clause */
    record Findings(List<Snapshot> savepoints, List<String> doubts) {}

    /** Flink's fixed ids, and those that it derives from a cluster's, all begin like this. */
    private static final Set<String> COMMON_PREFIXES = Set.of("000000", "ffffff");

    private final StateFiles files;
    private final TriggerStore triggers;
    private final SnapshotStore snapshots;
    private final RunStore runs;
    private final Checkpoints checkpoints;

    SavepointSearch(
            StateFiles files, TriggerStore triggers, SnapshotStore snapshots, RunStore runs, Checkpoints checkpoints) {
        this.files = files;
        this.triggers = triggers;
        this.snapshots = snapshots;
        this.runs = runs;
        this.checkpoints = checkpoints;
    }

    /** What lies in the directories of the run's own triggers is certainly its own. */
    Findings triggered(Run run) {
        Findings findings = new Findings(new ArrayList<>(), new ArrayList<>());
        List<Snapshot> known = snapshots.savepoints(run);
        Instant newest = snapshots.lastRestorable(run).map(Snapshot::takenAt).orElse(run.startedAt);
        for (TriggerStore.Trigger trigger : triggers.of(run)) {
            if (known.stream().anyMatch(one -> trigger.directory().contains(one.location()))) {
                continue;
            }
            for (StoredFile file : metadataIn(files.directoriesIn(trigger.directory()).stream())) {
                if (files.read(file) instanceof Metadata.Contents contents) {
                    findings.savepoints()
                            .add(Snapshot.found(
                                    contents.checkpointId(),
                                    trigger.stop() ? CheckpointKind.STOP_SAVEPOINT : CheckpointKind.SAVEPOINT,
                                    file));
                } else if (trigger.stop() && file.modifiedAt().isAfter(newest)) {
                    findings.doubts().add(unreadable(file));
                }
            }
        }
        return findings;
    }

    /**
     * Stops that others made. A directory's name has only six digits of the job's id, so a savepoint counts only if it
     * follows the job's last snapshot in both time and id, and no other job could have written it.
     */
    Findings byOthers(Deployment deployment, Run run, long afterId, Instant after, Instant until) {
        Findings findings = new Findings(new ArrayList<>(), new ArrayList<>());
        String prefix = run.externalId.substring(0, 6);
        for (StoredFile file : metadataIn(namedLike(deployment, directoryStart(run.externalId)))) {
            Snapshot dated = Snapshot.found(0, CheckpointKind.STOP_SAVEPOINT, file);
            if (dated.takenAt().isBefore(after) || file.modifiedAt().isAfter(until) || isAttributed(dated.location())) {
                continue;
            }
            if (!(files.read(file) instanceof Metadata.Contents contents)) {
                findings.doubts().add(unreadable(file));
            } else if (contents.kind() != Metadata.Kind.SAVEPOINT && contents.checkpointId() > afterId) {
                if (COMMON_PREFIXES.contains(prefix)
                        || contents.kind() == Metadata.Kind.UNSTATED
                        || hasRival(run, prefix, file.modifiedAt())) {
                    findings.doubts().add(dated.location() + " may be its stop savepoint, or another job's");
                } else {
                    findings.savepoints()
                            .add(Snapshot.found(contents.checkpointId(), CheckpointKind.STOP_SAVEPOINT, file));
                }
            }
        }
        return findings;
    }

    /** A stop that came after the run, and that no job has a record of. Only another id's digits rule it out as this pipeline's. */
    Optional<Location> unexplainedStopAfter(Deployment deployment, Run run) {
        Set<String> others = runs.knownIds().stream()
                .map(known -> directoryStart(known.externalId()))
                .filter(start -> !start.equals(directoryStart(run.externalId)))
                .collect(Collectors.toSet());
        return metadataIn(namedLike(deployment, "savepoint-")
                        .filter(savepoint -> others.stream().noneMatch(savepoint.name()::startsWith)))
                .stream()
                .filter(file -> file.modifiedAt().isAfter(run.activeUntil))
                .filter(file -> checkpoints
                        .at(file.location().parent().stream().toList())
                        .isEmpty())
                .filter(file -> !(files.read(file) instanceof Metadata.Contents contents
                        && contents.kind() == Metadata.Kind.SAVEPOINT))
                .findFirst()
                .flatMap(file -> file.location().parent());
    }

    private static String directoryStart(String externalId) {
        return "savepoint-" + externalId.substring(0, 6) + "-";
    }

    /** In the savepoint directory, or in a directory that somebody made there for one job or one request. */
    private Stream<Location> namedLike(Deployment deployment, String start) {
        Set<String> own = triggers.ids();
        return Stream.ofNullable(deployment.savepointDirectory())
                .flatMap(directory -> files.directoriesIn(directory).stream())
                .filter(child -> !own.contains(child.name()))
                .flatMap(child ->
                        child.name().startsWith("savepoint-") ? Stream.of(child) : files.directoriesIn(child).stream())
                .filter(child -> child.name().startsWith(start));
    }

    /** A job that only restored from it has a record of it too. */
    private boolean isAttributed(Location savepoint) {
        return checkpoints.at(List.of(savepoint)).stream()
                .flatMap(record -> runs.find(record.job()).stream())
                .anyMatch(run -> !savepoint.equals(run.source));
    }

    private boolean hasRival(Run run, String prefix, Instant written) {
        return runs.withIdPrefix(prefix).stream()
                .filter(other -> !other.job.equals(run.job) && other.startedAt.isBefore(written))
                .anyMatch(other -> other.provenAt == null || other.provenAt.isAfter(written));
    }

    private List<StoredFile> metadataIn(Stream<Location> savepoints) {
        return savepoints
                .flatMap(savepoint -> files.metadataOf(savepoint).stream())
                .toList();
    }

    private static String unreadable(StoredFile metadata) {
        return metadata.location() + " may be its stop savepoint, but cannot be read";
    }
}
