package dev.custody.coordinator.job;

import dev.custody.cleanup.RootFence;
import dev.custody.completedjobs.NativeRestorePoints;
import dev.custody.completedjobs.PipelineKind;
import dev.custody.coordinator.complete.JobLifecycle;
import dev.custody.coordinator.deletion.NativeDisposals;
import dev.custody.coordinator.state.LockedJob;
import dev.custody.coordinator.state.NativeJobStore;
import dev.custody.coordinator.trigger.CheckpointStarter;
import dev.custody.operations.Operation;
import dev.custody.pipelines.Job;
import dev.custody.pipelines.Jobs;
import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.pipelines.RestorePointView;
import dev.custody.platform.Problem;
import dev.custody.registry.Checkpoint;
import dev.custody.storage.Location;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Savepoints, stops and restore points for the pipelines whose checkpoints Custody coordinates itself. */
@Component
class NativePipelineKind implements PipelineKind {

    private final Pipelines pipelines;
    private final Jobs jobs;
    private final NativeJobStore jobStore;
    private final CheckpointStarter starter;
    private final JobLifecycle lifecycle;
    private final RestoreSources sources;
    private final RootFence fence;
    private final RepeatedStops repeatedStops;
    private final NativeDisposals disposals;

    NativePipelineKind(
            Pipelines pipelines,
            Jobs jobs,
            NativeJobStore jobStore,
            CheckpointStarter starter,
            JobLifecycle lifecycle,
            RestoreSources sources,
            RootFence fence,
            RepeatedStops repeatedStops,
            NativeDisposals disposals) {
        this.pipelines = pipelines;
        this.jobs = jobs;
        this.jobStore = jobStore;
        this.starter = starter;
        this.lifecycle = lifecycle;
        this.sources = sources;
        this.fence = fence;
        this.repeatedStops = repeatedStops;
        this.disposals = disposals;
    }

    @Override
    public Pipeline.Kind kind() {
        return Pipeline.Kind.NATIVE;
    }

    @Override
    public void requireValid(SavepointRequest request) {
        refuseFlinkField("format", request.format());
    }

    @Override
    public Operation takeSavepoint(Pipeline pipeline, SavepointRequest request, @Nullable String schedule) {
        requireValid(request);
        return pipelines.locked(
                pipeline.id(), locked -> starter.startSavepoint(new LockedJob(locked, running(locked)), schedule));
    }

    @Override
    public Operation stop(Pipeline pipeline, StopRequest request) {
        refuseFlinkField("format", request.format());
        refuseFlinkField("drain", request.drain());
        return pipelines.locked(pipeline.id(), locked -> {
            Job job = request.job() == null ? running(locked) : named(locked, request.job());
            Location savepoint = job.savepoint();
            return savepoint == null
                    ? starter.startStop(new LockedJob(locked, job))
                    : repeatedStops.answer(job, savepoint);
        });
    }

    @Override
    public Job end(Job job, Job.End end) {
        return jobStore.locked(job.id(), locked -> lifecycle.endAndRelease(locked, end));
    }

    @Override
    public RestorePointView restorePoint(Pipeline pipeline, boolean allowRunning) {
        fence.verify(pipeline.home());
        pipeline.requireNotDeleting();
        requireIdle(pipeline, allowRunning);
        Optional<NativeRestorePoints.Point> verified = sources.verifyLatest(pipeline);
        // A job may have started during the verification. It may have moved the restore point, and may do so still.
        Optional<NativeRestorePoints.Point> point = allowRunning ? verified : sources.confirmLatest(pipeline);
        requireIdle(pipeline, allowRunning);
        return point.map(NativeRestorePoints.Point::toRestorePoint)
                .orElseThrow(() -> Problem.notFound(
                        "NO_RESTORE_POINT",
                        "Pipeline %s has completed no checkpoint since it last started empty, so its next job starts empty."
                                .formatted(pipeline.name())));
    }

    @Override
    public void requireHoldable(Pipeline pipeline, Checkpoint checkpoint) {
        checkpoint.requireKept();
    }

    @Override
    public Operation dispose(Pipeline pipeline, Checkpoint savepoint) {
        fence.requireWritable(pipeline.home());
        return disposals.start(pipeline, savepoint);
    }

    @Override
    public boolean wasRecentlyFoundInUse(Checkpoint savepoint) {
        return disposals.isKeptByUndo(savepoint);
    }

    private Job running(Pipeline pipeline) {
        return jobs.running(pipeline)
                .orElseThrow(() -> Problem.conflict(
                        "NO_RUNNING_JOB",
                        "Pipeline %s has no running job. Its /restore-point says where the last one left off."
                                .formatted(pipeline.name())));
    }

    private Job named(Pipeline pipeline, UUID id) {
        Job job = jobs.get(id);
        if (job.pipelineId() != pipeline.id()) {
            throw Problem.notFound(
                    "UNKNOWN_JOB",
                    "Job %s belongs to pipeline %s, not to %s.".formatted(id, job.pipeline(), pipeline.name()));
        }
        return job;
    }

    private void requireIdle(Pipeline pipeline, boolean allowRunning) {
        jobs.running(pipeline).filter(job -> !allowRunning).ifPresent(job -> {
            throw Problem.conflict(
                    "JOB_RUNNING",
                    "Job %s is running, so the restore point can still move. Stop it, or ask with ?allowRunning=true."
                            .formatted(job.id()));
        });
    }

    private static void refuseFlinkField(String field, @Nullable Object value) {
        if (value != null) {
            throw Problem.invalid("'%s' is for Flink pipelines. Leave it out for a native one.".formatted(field));
        }
    }
}
