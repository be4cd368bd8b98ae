package dev.custody.flink;

import dev.custody.flink.audit.JobIds;
import dev.custody.operations.AuditLog;
import dev.custody.pipelines.Job;
import dev.custody.pipelines.Jobs;
import dev.custody.pipelines.Pipelines;
import dev.custody.platform.Fields;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;

/** What people ask and decide about a deployment's jobs. */
@Service
public class FlinkJobs {

    /**
     * A job that seems to have ended, or whose stop savepoint is written, with no proof yet that it cannot come back.
     *
     * @param missing what would prove it, in words
     */
    public record UnconfirmedEnd(
            String deployment, Job job, @Nullable Location savepoint, String missing) {}

    public record Assignment(String pipeline) {

        public Assignment {
            Fields.name("pipeline", pipeline);
        }
    }

    private final Deployments deployments;
    private final Watcher watcher;
    private final Sightings sightings;
    private final Traces traces;
    private final StateFiles files;
    private final RunStore store;
    private final SnapshotStore snapshots;
    private final Runs runs;
    private final Pipelines pipelines;
    private final Jobs jobs;
    private final AuditLog audit;

    FlinkJobs(
            Deployments deployments,
            Watcher watcher,
            Sightings sightings,
            Traces traces,
            StateFiles files,
            RunStore store,
            SnapshotStore snapshots,
            Runs runs,
            Pipelines pipelines,
            Jobs jobs,
            AuditLog audit) {
        this.deployments = deployments;
        this.watcher = watcher;
        this.sightings = sightings;
        this.traces = traces;
        this.files = files;
        this.store = store;
        this.snapshots = snapshots;
        this.runs = runs;
        this.pipelines = pipelines;
        this.jobs = jobs;
        this.audit = audit;
    }

    /** Newest first. */
    public List<Job> of(Deployment deployment, int limit) {
        return store.of(deployment).stream()
                .limit(limit)
                .flatMap(run -> jobs.find(run.job).stream())
                .toList();
    }

    /** Of all deployments. {@code POST /jobs/{id}/end} confirms one. */
    public List<UnconfirmedEnd> unconfirmed() {
        List<UnconfirmedEnd> all = new ArrayList<>();
        for (Deployment deployment : deployments.all()) {
            for (Run run : store.unproven(deployment)) {
                Location savepoint =
                        snapshots.finalSavepoint(run).map(Snapshot::location).orElse(null);
                if (savepoint != null || run.hasEnded() || !run.isListed()) {
                    jobs.find(run.job)
                            .ifPresent(job ->
                                    all.add(new UnconfirmedEnd(deployment.name(), job, savepoint, run.missingProof())));
                }
            }
        }
        return all;
    }

    /** Moves a job to a pipeline, which is created if need be. A job that only its directory tells of is taken up. */
    public Job assign(String deploymentName, String externalId, Assignment assignment) {
        Deployment deployment = deployments.get(deploymentName);
        String id = externalId.toLowerCase(Locale.ROOT);
        if (!JobIds.isOne(id)) {
            throw Problem.invalid(
                    "%s is not a Flink job id, which has 32 hexadecimal digits.".formatted(Fields.quote(externalId)));
        }
        watcher.look(deployment);
        Run run = store.newest(deployment, id).orElseGet(() -> takeUp(deployment, id, assignment.pipeline()));
        long to = sightings.named(assignment.pipeline()).id();
        return pipelines.locked(Math.min(to, run.pipelineId), first -> {
            pipelines.lock(Math.max(to, run.pipelineId));
            Job job = runs.move(run, pipelines.lock(to));
            audit.record("FLINK_JOB_ASSIGNED", assignment.pipeline(), job);
            return job;
        });
    }

    private Run takeUp(Deployment deployment, String id, String pipeline) {
        Instant first = files.directoriesOf(deployment, id).stream()
                .flatMap(directory -> files.checkpointsIn(directory).stream())
                .map(Snapshot::takenAt)
                .min(Comparator.naturalOrder())
                .orElseThrow(() -> Problem.notFound(
                        "UNKNOWN_JOB",
                        "Deployment %s has not seen job %s, and has no checkpoint of it directly in its directories."
                                .formatted(deployment.name(), id)));
        Run run = pipelines.locked(sightings.named(pipeline).id(), locked -> {
            locked.requireNotDeleting();
            return store.newest(deployment, id)
                    .orElseGet(() -> runs.add(locked, deployment, id, first.truncatedTo(ChronoUnit.MILLIS)));
        });
        traces.follow(deployment, run);
        return run;
    }
}
