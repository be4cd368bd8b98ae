package dev.custody.flink.watch;

import dev.custody.flink.Deployment;
import dev.custody.flink.Deployments;
import dev.custody.flink.LearnedDirectories;
import dev.custody.flink.cluster.ClusterView;
import dev.custody.flink.cluster.NamedDirectory;
import dev.custody.flink.deployment.ClusterStore;
import dev.custody.flink.job.JobUpdates;
import dev.custody.flink.job.WatchedJobStore;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Records what one look got from a cluster: its directories, its jobs, and that it answered. */
@Component
class ClusterNews {

    private final Deployments deployments;
    private final LearnedDirectories learned;
    private final ClusterStore clusters;
    private final WatchedJobStore watchedJobs;
    private final JobUpdates updates;
    private final JobReportRecorder recorder;

    ClusterNews(
            Deployments deployments,
            LearnedDirectories learned,
            ClusterStore clusters,
            WatchedJobStore watchedJobs,
            JobUpdates updates,
            JobReportRecorder recorder) {
        this.deployments = deployments;
        this.learned = learned;
        this.clusters = clusters;
        this.watchedJobs = watchedJobs;
        this.updates = updates;
        this.recorder = recorder;
    }

    /** Returns the deployment with what it has learned. */
    Deployment recordDirectories(Deployment deployment, ClusterView view) {
        List<NamedDirectory> named = view.directories();
        boolean changed = named != null && learned.learn(deployment, "cluster settings", named);
        changed |= learned.learn(deployment, "a job's checkpoints", view.directoriesOfJobs());
        return changed
                ? deployments
                        .find(deployment.id())
                        .filter(now -> Objects.equals(now.url(), deployment.url()))
                        .orElse(deployment)
                : deployment;
    }

    /** Returns since when the cluster has answered, or empty if its address has changed. */
    Optional<Instant> recordJobs(Deployment deployment, ClusterView view, Instant at) {
        view.reports().forEach(report -> recorder.fromCluster(deployment, report, view, at));
        watchedJobs.unproven(deployment).stream()
                .filter(job -> !job.isAbsent() && !view.listed().contains(job.externalId()))
                .forEach(absent -> updates.change(absent, (pipeline, job) -> job.missedByCluster(at)));
        return clusters.recordAnswer(deployment, at, view.config());
    }
}
