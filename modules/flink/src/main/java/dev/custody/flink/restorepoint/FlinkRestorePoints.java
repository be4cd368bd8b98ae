package dev.custody.flink.restorepoint;

import dev.custody.flink.Deployment;
import dev.custody.flink.Deployments;
import dev.custody.flink.evidence.SnapshotFiles;
import dev.custody.flink.evidence.UnknownJobs;
import dev.custody.flink.job.Snapshot;
import dev.custody.flink.job.SnapshotRecords;
import dev.custody.flink.job.WatchedJob;
import dev.custody.flink.job.WatchedJobStore;
import dev.custody.flink.metadata.Metadata;
import dev.custody.flink.watch.Watcher;
import dev.custody.pipelines.CheckpointKind;
import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.pipelines.RestorePointView;
import dev.custody.platform.Problem;
import dev.custody.registry.Checkpoint;
import dev.custody.storage.Location;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;
import tools.jackson.databind.node.MissingNode;

/** Names where a Flink pipeline restarts from, or says which evidence is missing. */
@Component
public class FlinkRestorePoints {

    private final Deployments deployments;
    private final Watcher watcher;
    private final RestoreChooser chooser;
    private final UnknownJobs unknownJobs;
    private final SnapshotFiles files;
    private final WatchedJobStore watchedJobs;
    private final SnapshotRecords records;
    private final Pipelines pipelines;
    private final StaleDatabaseGuard staleDatabase;

    FlinkRestorePoints(
            Deployments deployments,
            Watcher watcher,
            RestoreChooser chooser,
            UnknownJobs unknownJobs,
            SnapshotFiles files,
            WatchedJobStore watchedJobs,
            SnapshotRecords records,
            Pipelines pipelines,
            StaleDatabaseGuard staleDatabase) {
        this.deployments = deployments;
        this.watcher = watcher;
        this.chooser = chooser;
        this.unknownJobs = unknownJobs;
        this.files = files;
        this.watchedJobs = watchedJobs;
        this.records = records;
        this.pipelines = pipelines;
        this.staleDatabase = staleDatabase;
    }

    public RestorePointView of(Pipeline pipeline, boolean allowRunning) {
        pipeline.requireNotDeleting();
        Set<Long> unanswered = new HashSet<>();
        for (long id : watchedJobs.of(pipeline.id()).stream()
                .map(WatchedJob::deploymentId)
                .distinct()
                .toList()) {
            deployments.find(id).flatMap(watcher::look).ifPresent(fault -> unanswered.add(id));
        }
        WatchedJob seen = watchedJobs.of(pipeline.id()).stream()
                .findFirst()
                .orElseThrow(() -> Problem.conflict(
                        "END_UNCONFIRMED",
                        "Custody watches no job of pipeline %s. Register its deployment, or assign a job to it."
                                .formatted(pipeline.name())));
        Deployment deployment = deployments.readableOf(seen);
        RestoreChoice choice = chooser.choose(deployment, seen.id());
        WatchedJob job = choice.job();
        Consumer<List<WatchedJob>> requireAlone = jobs -> {
            if (!allowRunning) {
                requireEnded(jobs, unanswered);
            }
            requireNoOverlap(jobs);
        };
        List<WatchedJob> all = watchedJobs.of(pipeline.id());
        stillNewest(job, all);
        requireAlone.accept(Stream.concat(Stream.of(job), all.stream().skip(1)).toList());
        Optional<Location> point = choice.location();
        boolean inSight = job.isListed() && !unanswered.contains(deployment.id());
        if (!job.hasEnded() && !inSight && (!choice.isCommitted() || unknownJobs.mayHaveOvertaken(deployment, job))) {
            // The job may have been stopped since, which would have left no trace, or may have a checkpoint that nobody
            // reported.
            throw Problem.conflict("END_UNCONFIRMED", job.missingProof());
        }
        if (job.hasEnded() || unanswered.contains(deployment.id())) {
            unknownJobs.signOfSuccessor(deployment, job, choice.last()).ifPresent(sign -> {
                throw RestoreChoice.ambiguous(sign);
            });
        }
        return verifyAndRecord(
                pipeline,
                choice,
                requireAlone,
                point.orElseThrow(() -> Problem.notFound(
                        "NO_RESTORE_POINT",
                        "%s started without state and completed no checkpoint, so the next job starts empty."
                                .formatted(job.title()))));
    }

    private static void requireEnded(List<WatchedJob> all, Set<Long> unanswered) {
        for (WatchedJob job : all) {
            if (job.isListedAsActive() && !unanswered.contains(job.deploymentId())) {
                throw Problem.conflict(
                        "JOB_RUNNING",
                        "%s is %s, as job %s. Stop it first, or ask with ?allowRunning=true."
                                .formatted(job.title(), job.state(), job.id()));
            }
        }
        all.stream()
                .filter(job -> !job.hasEnded() || (job.id().equals(all.get(0).id()) && !job.isProven()))
                .findFirst()
                .ifPresent(job -> {
                    throw Problem.conflict("END_UNCONFIRMED", job.missingProof());
                });
    }

    private static void requireNoOverlap(List<WatchedJob> all) {
        WatchedJob newest = all.get(0);
        for (WatchedJob other : all.subList(1, all.size())) {
            if (RestoreChoice.overlap(other, newest)) {
                throw RestoreChoice.ambiguous(
                        "%s and %s ran at the same time under one name. Assign one of them to another pipeline."
                                .formatted(other.title(), newest.title()));
            }
        }
    }

    /** Reading storage takes time, so what the record said before is asked of it again under the lock. */
    private RestorePointView verifyAndRecord(
            Pipeline pipeline, RestoreChoice choice, Consumer<List<WatchedJob>> requireAlone, Location location) {
        WatchedJob job = choice.job();
        staleDatabase.ruleOut(List.of(location));
        Metadata.Contents contents = verify(job, location);
        if (contents.kind() == Metadata.Kind.DRAINED_SAVEPOINT) {
            throw Problem.notFound(
                    "NO_RESTORE_POINT",
                    "The job was drained into %s. Its timers have fired, so it is not meant to be resumed."
                            .formatted(location));
        }
        Snapshot own = choice.last();
        return pipelines.locked(pipeline.id(), locked -> {
            List<WatchedJob> all = watchedJobs.of(locked.id());
            WatchedJob now = stillNewest(job, all);
            if (job.isProven() && !now.isProven()) {
                throw changed();
            }
            requireAlone.accept(all);
            if (job.hasEnded()
                    && !chooser.fromRecord(now, choice.doubts()).location().equals(Optional.of(location))) {
                throw changed();
            }
            Checkpoint record = own != null
                    ? records.findOrAdd(locked, job, own)
                    : records.findOrAddSource(
                            locked,
                            job,
                            new Snapshot(
                                    contents.checkpointId(),
                                    kindOf(contents),
                                    location,
                                    job.startedAt(),
                                    MissingNode.getInstance()));
            if (record.pipelineId() == locked.id() && job.isProven()) {
                records.keep(record);
            }
            return records.pointAt(
                    record, own != null ? record.location() : location.withAlias(job.scheme()), choice.why());
        });
    }

    /** A job that runs can replace its checkpoint during the check, which is a reason to ask again and no sign of damage. */
    private Metadata.Contents verify(WatchedJob job, Location location) {
        try {
            return files.verify(location);
        } catch (Problem refusal) {
            Location directory = job.checkpointDirectory();
            boolean replaced = !job.hasEnded()
                    && directory != null
                    && files.checkpointsIn(directory).stream()
                            .anyMatch(newer -> newer.flinkId() > job.highestCheckpoint());
            throw replaced ? changed() : refusal;
        }
    }

    private static CheckpointKind kindOf(Metadata.Contents contents) {
        return switch (contents.kind()) {
            case CHECKPOINT -> CheckpointKind.CHECKPOINT;
            case STOP_SAVEPOINT, DRAINED_SAVEPOINT -> CheckpointKind.STOP_SAVEPOINT;
            case SAVEPOINT, UNSTATED -> CheckpointKind.SAVEPOINT;
        };
    }

    private static WatchedJob stillNewest(WatchedJob seen, List<WatchedJob> all) {
        return all.stream()
                .findFirst()
                .filter(job -> job.id().equals(seen.id()))
                .orElseThrow(FlinkRestorePoints::changed);
    }

    private static Problem changed() {
        return Problem.unavailable("BUSY", "The restore point moved while it was being read. Ask again.");
    }
}
