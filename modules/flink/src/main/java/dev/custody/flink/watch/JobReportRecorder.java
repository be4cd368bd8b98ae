package dev.custody.flink.watch;

import static java.util.Objects.requireNonNull;

import dev.custody.flink.Deployment;
import dev.custody.flink.cluster.CheckpointStatistics;
import dev.custody.flink.cluster.ClusterView;
import dev.custody.flink.cluster.JobReport;
import dev.custody.flink.cluster.ListedJob;
import dev.custody.flink.job.AnswerStore;
import dev.custody.flink.job.JobUpdates;
import dev.custody.flink.job.Snapshot;
import dev.custody.flink.job.SnapshotRecords;
import dev.custody.flink.job.WatchedJob;
import dev.custody.flink.job.WatchedJobStore;
import dev.custody.flink.trash.FlinkTrash;
import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.registry.Checkpoint;
import dev.custody.storage.Location;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Records what clusters and archives say of jobs, and tells a job that was recovered from a new job under the same id. */
@Component
class JobReportRecorder {

    private final WatchedJobStore watchedJobs;
    private final JobUpdates updates;
    private final SnapshotRecords records;
    private final AnswerStore answers;
    private final JobPipelines jobPipelines;
    private final Pipelines pipelines;
    private final FlinkTrash trash;

    JobReportRecorder(
            WatchedJobStore watchedJobs,
            JobUpdates updates,
            SnapshotRecords records,
            AnswerStore answers,
            JobPipelines jobPipelines,
            Pipelines pipelines,
            FlinkTrash trash) {
        this.watchedJobs = watchedJobs;
        this.updates = updates;
        this.records = records;
        this.answers = answers;
        this.jobPipelines = jobPipelines;
        this.pipelines = pipelines;
        this.trash = trash;
    }

    void fromCluster(Deployment deployment, JobReport report, ClusterView cluster, Instant at) {
        applyToJob(
                deployment,
                report,
                at,
                job -> job.wasLastLookedAtBefore(at),
                job -> job.reportedByCluster(report, cluster, deployment.url(), at));
    }

    /** An archive is written before the end is durable, so it proves nothing, and yields to the cluster's word. */
    void fromArchive(Deployment deployment, JobReport report, Instant at) {
        ListedJob archived = report.job();
        if (archived.isTerminal() && !archived.isResultOnly()) {
            applyToJob(
                    deployment,
                    report,
                    at,
                    job -> !(job.isIncarnation(archived) && job.hasFinalAnswers())
                            && job.resumedAt().isBefore(archived.endedAt())
                            && !hasAnotherName(archived, job),
                    job -> job.reportedByArchive(report, at));
        }
    }

    private void applyToJob(
            Deployment deployment,
            JobReport report,
            Instant at,
            Predicate<WatchedJob> isNews,
            Consumer<WatchedJob> event) {
        ListedJob listed = report.job();
        Optional<WatchedJob> before = watchedJobs.newest(deployment, listed.id());
        if (before.isEmpty() && isForgotten(listed, watchedJobs.knownId(deployment, listed.id()))) {
            return;
        }
        // A job that takes over an id under another name continues nothing of its predecessor's pipeline.
        Optional<WatchedJob> displaced =
                before.filter(job -> !isOlder(listed, job) && isNews.test(job) && hasAnotherName(listed, job));
        displaced.ifPresent(old -> succeed(old, listed));
        Predicate<WatchedJob> continues =
                job -> displaced.filter(old -> old.id().equals(job.id())).isEmpty();
        long pipelineId = before.filter(continues)
                .map(WatchedJob::pipelineId)
                .orElseGet(() ->
                        jobPipelines.findOrCreateFor(deployment, listed.name()).id());
        pipelines.lockedIfPresent(pipelineId, pipeline -> {
            Optional<WatchedJob> known =
                    watchedJobs.newest(deployment, listed.id()).filter(continues);
            if (pipeline.deleting()
                    || known.filter(job -> job.pipelineId() != pipelineId || isOlder(listed, job) || !isNews.test(job))
                            .isPresent()) {
                return;
            }
            Optional<WatchedJob> succeeded = known.filter(job -> job.isSucceededBy(report, at));
            succeeded.ifPresent(old -> succeed(old, listed));
            updates.change(
                    known.filter(job -> succeeded.isEmpty())
                            .orElseGet(() -> updates.add(pipeline, deployment, listed.id(), listed.startedAt())),
                    (locked, job) -> {
                        Location source = job.source();
                        Location directory = job.checkpointDirectory();
                        record(locked, job, report, event);
                        if (!Objects.equals(source, job.source())
                                || !Objects.equals(directory, job.checkpointDirectory())) {
                            askTrashAbout(job, deployment);
                        }
                    });
        });
    }

    /** A job may need trashed files if a plan has taken its source, or if it has checkpoints where no scan has read them. */
    private void askTrashAbout(WatchedJob job, Deployment deployment) {
        Location source = job.source();
        Location directory = job.checkpointDirectory();
        if (source != null && ((directory != null && !deployment.covers(directory)) || trash.mayHaveTaken(source))) {
            trash.askAgain();
        }
    }

    private void succeed(WatchedJob old, ListedJob successor) {
        updates.change(old, (pipeline, job) -> job.succeededBy(successor));
    }

    /** A JobManager that recovers a job keeps its name. */
    private boolean hasAnotherName(ListedJob listed, WatchedJob job) {
        return job.incarnation() != 0
                && !job.isIncarnation(listed)
                && !listed.isResultOnly()
                && !answers.get(job, AnswerStore.OVERVIEW)
                        .path("name")
                        .asString(listed.name())
                        .equals(listed.name());
    }

    /** Only the report of an ended job can be out of date. A report of a running job is believed, whatever its JobManager's clock says. */
    private static boolean isOlder(ListedJob listed, WatchedJob job) {
        return listed.isTerminal()
                && !listed.isResultOnly()
                && listed.startedAt().toEpochMilli() < job.incarnation();
    }

    /**
     * Flink goes on listing a job that has expired here, or whose pipeline was deleted. After a restart, Flink 1.20 no longer
     * knows an ended job's name.
     */
    static boolean isForgotten(ListedJob listed, Optional<WatchedJobStore.KnownId> id) {
        if (listed.isResultOnly() && listed.name().equals("unknown")) {
            return true;
        }
        return listed.isTerminal()
                && id.filter(known ->
                                listed.isResultOnly() || listed.startedAt().toEpochMilli() <= known.incarnation())
                        .isPresent();
    }

    private void record(Pipeline pipeline, WatchedJob job, JobReport report, Consumer<WatchedJob> event) {
        answers.put(job, report);
        boolean knewSource = job.sourceKnown() || job.source() != null;
        event.accept(job);
        if (report.job().isResultOnly()) {
            return;
        }
        report.statistics().ifPresent(statistics -> {
            Optional<Snapshot> restored = statistics.restored().flatMap(Snapshot::of);
            restored.filter(source -> !knewSource).ifPresent(source -> updates.noteSource(pipeline, job, source));
            records.add(
                    pipeline,
                    job,
                    statistics.completed().stream()
                            .flatMap(entry -> Snapshot.of(entry).stream())
                            .toList());
            releaseDiscarded(pipeline, job, statistics);
        });
    }

    /** Releases the checkpoints that a running job has discarded. Once a job has ended, only storage shows which remain. */
    private void releaseDiscarded(Pipeline pipeline, WatchedJob job, CheckpointStatistics statistics) {
        List<CheckpointStatistics.Entry> reported = statistics.checkpoints();
        if (job.hasEnded() || reported.isEmpty()) {
            return;
        }
        Set<Location> retained = reported.stream()
                .filter(entry -> !entry.discarded())
                .flatMap(entry -> Stream.ofNullable(entry.location()))
                .collect(Collectors.toSet());
        CheckpointStatistics.Entry newest = reported.get(reported.size() - 1);
        records.release(
                pipeline,
                job.id(),
                record -> !record.kind().isSavepoint()
                        && !retained.contains(record.location())
                        && !isAfter(record, newest));
    }

    /** Storage may have shown a checkpoint since the cluster answered. A higher id alone may be one that a recovery left behind. */
    private static boolean isAfter(Checkpoint record, CheckpointStatistics.Entry reported) {
        return Long.parseLong(requireNonNull(record.ownership().externalId())) > reported.id()
                && !record.times().triggeredAt().isBefore(reported.at());
    }
}
