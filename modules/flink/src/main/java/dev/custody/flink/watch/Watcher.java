package dev.custody.flink.watch;

import com.google.common.collect.Maps;
import dev.custody.flink.Deployment;
import dev.custody.flink.FlinkSettings;
import dev.custody.flink.cluster.ClusterException;
import dev.custody.flink.cluster.ClusterView;
import dev.custody.flink.cluster.JobReport;
import dev.custody.flink.cluster.ListedJob;
import dev.custody.flink.deployment.ClusterStore;
import dev.custody.flink.evidence.StorageEvidence;
import dev.custody.flink.job.AnswerStore;
import dev.custody.flink.job.EndProof;
import dev.custody.flink.job.WatchedJob;
import dev.custody.flink.job.WatchedJobStore;
import dev.custody.platform.Caller;
import dev.custody.platform.Problem;
import dev.custody.platform.database.DatabaseClock;
import dev.custody.platform.work.Background;
import dev.custody.storage.StorageException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Keeps the record of each deployment's jobs up to date. A <em>look</em> asks the cluster, reads new archives, searches storage
 * for the jobs that the cluster does not show running, and records it all. Whoever is about to decide something looks first.
 */
@Component
public class Watcher {

    /**
     * A look whose requests are on their way.
     *
     * @param open the jobs whose end was not proven when the look began
     * @param view is empty for a deployment without a {@code url}
     */
    record PendingLook(
            Deployment deployment, Instant at, Set<UUID> open, CompletableFuture<Optional<ClusterView>> view) {}

    private static final Logger log = LoggerFactory.getLogger(Watcher.class);

    private final ClusterStore clusters;
    private final WatchedJobStore watchedJobs;
    private final AnswerStore answers;
    private final ClusterNews news;
    private final ArchiveReader archives;
    private final StorageEvidence storage;
    private final DatabaseClock clock;
    private final Duration recoveryGrace;

    Watcher(
            ClusterStore clusters,
            WatchedJobStore watchedJobs,
            AnswerStore answers,
            ClusterNews news,
            ArchiveReader archives,
            StorageEvidence storage,
            DatabaseClock clock,
            FlinkSettings settings) {
        this.clusters = clusters;
        this.watchedJobs = watchedJobs;
        this.answers = answers;
        this.news = news;
        this.archives = archives;
        this.storage = storage;
        this.clock = clock;
        this.recoveryGrace = settings.recoveryGrace();
    }

    /** Takes a whole look. Returns why the cluster did not answer, or empty if it did. */
    public Optional<String> look(Deployment deployment) {
        return finish(begin(deployment));
    }

    /** Looks now if only its cluster can tell the deployment's directories, so that the caller's next request finds them, and its jobs. */
    public void meet(Deployment deployment) {
        if (deployment.directories().isEmpty()) {
            try {
                look(deployment);
            } catch (Problem | StorageException e) {
                log.debug(
                        "The first look at deployment {} is left to the next poll: {}",
                        deployment.name(),
                        e.getMessage());
            }
        }
    }

    /** Asks all the clusters at once, so that those which hang cost one timeout together. Returns the faults by deployment id. */
    public Map<Long, String> lookAtAll(List<Deployment> deployments) {
        Map<Long, String> faults = new HashMap<>();
        for (PendingLook look : deployments.stream().map(this::begin).toList()) {
            finish(look).ifPresent(fault -> faults.put(look.deployment().id(), fault));
        }
        return faults;
    }

    /** Sends the first request of a look, and returns without waiting for the cluster. */
    PendingLook begin(Deployment deployment) {
        Instant at = clock.now();
        Set<UUID> open =
                watchedJobs.unproven(deployment).stream().map(WatchedJob::id).collect(Collectors.toSet());
        return new PendingLook(deployment, at, open, ask(deployment));
    }

    private CompletableFuture<Optional<ClusterView>> ask(Deployment deployment) {
        try {
            return clusters.clientOf(deployment)
                    .map(cluster ->
                            ClusterView.of(cluster, routesToAsk(deployment)).thenApply(Optional::of))
                    .orElse(CompletableFuture.completedFuture(Optional.empty()));
        } catch (ClusterException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Waits for the cluster's answers if need be, and does the rest of the {@link #look}. */
    Optional<String> finish(PendingLook look) {
        // Whoever caused the look did not cause what it finds, such as a job's end.
        try (Caller.Scope ignored = Caller.actAs(Caller.CUSTODY)) {
            return recordFindings(look);
        }
    }

    private Optional<String> recordFindings(PendingLook look) {
        Deployment deployment = look.deployment();
        Instant at = look.at();
        Set<UUID> open = new HashSet<>(look.open());
        Optional<String> fault = Optional.empty();
        Optional<Instant> answeringSince = Optional.empty();
        try {
            Optional<ClusterView> view = Background.await(look.view());
            if (view.isPresent()) {
                deployment = news.recordDirectories(deployment, view.get());
                answeringSince = news.recordJobs(deployment, view.get(), at);
            }
            if (answeringSince.isEmpty()) {
                fault = Optional.of("the deployment has no url");
            }
        } catch (ClusterException e) {
            fault = Optional.of(String.valueOf(e.getMessage()));
            clusters.recordFailure(deployment, at, fault.get());
        }
        archives.read(deployment, at);
        // A job that this look has proven ended still gets a last search of storage.
        watchedJobs.unproven(deployment).forEach(job -> open.add(job.id()));
        for (WatchedJob job :
                open.stream().flatMap(id -> watchedJobs.find(id).stream()).toList()) {
            if (fault.isEmpty() && job.isListedAsActive()) {
                storage.confirmDirectory(job);
            } else {
                storage.searchAndRecord(
                        deployment,
                        job,
                        answeringSince
                                .flatMap(since -> proofOfAbsence(look.deployment(), job, since, at))
                                .orElse(null));
            }
        }
        return fault;
    }

    /** A JobManager can answer before it has brought every job back, so only an absence that outlasts the grace counts. */
    private Optional<EndProof> proofOfAbsence(
            Deployment deployment, WatchedJob job, Instant answeringSince, Instant now) {
        Instant graceAgo = now.minus(recoveryGrace);
        return answeringSince.isBefore(graceAgo) && job.isAbsentFrom(deployment.url(), graceAgo)
                ? Optional.of(new EndProof.StayedAbsent(recoveryGrace))
                : Optional.empty();
    }

    /** Which routes to ask of each job. The record is read beforehand, since the threads that carry requests must not wait for it. */
    private Function<ListedJob, List<String>> routesToAsk(Deployment deployment) {
        Map<String, WatchedJob> known = watchedJobs.newestOfEach(deployment);
        Map<String, WatchedJobStore.KnownId> ids =
                Maps.uniqueIndex(watchedJobs.knownIds(deployment), WatchedJobStore.KnownId::externalId);
        Set<UUID> configured = answers.unprovenWith(deployment, JobReport.CHECKPOINT_CONFIG);
        return listed -> {
            WatchedJob job = known.get(listed.id());
            if (job == null
                    ? JobReportRecorder.isForgotten(listed, Optional.ofNullable(ids.get(listed.id())))
                    : isDoneWith(job, listed)) {
                return List.of();
            }
            return job != null && isSteady(job, listed) && configured.contains(job.id())
                    ? List.of(JobReport.CHECKPOINTS)
                    : JobReport.ROUTES;
        };
    }

    /** True if the cluster has nothing more to tell of the job. */
    private static boolean isDoneWith(WatchedJob job, ListedJob listed) {
        return job.isProven()
                && listed.isTerminal()
                && (listed.isResultOnly() || (job.hasFinalAnswers() && job.isIncarnation(listed)));
    }

    private static boolean isSteady(WatchedJob job, ListedJob listed) {
        return !listed.isTerminal()
                && job.isIncarnation(listed)
                && !job.isStarting()
                && job.state().equals(listed.state());
    }
}
