package dev.custody.flink;

import com.google.common.collect.Sets;
import dev.custody.flink.cluster.Cluster;
import dev.custody.flink.cluster.ClusterException;
import dev.custody.flink.cluster.Json;
import dev.custody.flink.cluster.Listed;
import dev.custody.flink.cluster.Sighting;
import dev.custody.platform.Chore;
import dev.custody.platform.DatabaseClock;
import dev.custody.platform.Durations;
import dev.custody.platform.Node;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;

/** Keeps the record of each deployment's jobs up to date. Whoever is about to decide something looks first. */
@Component
class Watcher {

    private static final Logger log = LoggerFactory.getLogger(Watcher.class);

    private static final int WORKERS = 4;
    private static final long DEFAULT_CACHE_MILLIS = 3000;
    private static final long LONGEST_CACHE_MILLIS = 3_600_000;

    /** What one look got from a cluster. */
    private record Answers(JsonNode config, Set<String> listed, List<Sighting> sightings, boolean recovers) {}

    private final Deployments deployments;
    private final Clusters clusters;
    private final RunStore store;
    private final Runs runs;
    private final AnswerStore answers;
    private final Sightings sightings;
    private final Archives archives;
    private final Traces traces;
    private final DatabaseClock clock;
    private final Duration recoveryGrace;

    Watcher(
            Deployments deployments,
            Clusters clusters,
            RunStore store,
            Runs runs,
            AnswerStore answers,
            Sightings sightings,
            Archives archives,
            Traces traces,
            DatabaseClock clock,
            FlinkSettings settings) {
        this.deployments = deployments;
        this.clusters = clusters;
        this.store = store;
        this.runs = runs;
        this.answers = answers;
        this.sightings = sightings;
        this.archives = archives;
        this.traces = traces;
        this.clock = clock;
        this.recoveryGrace = settings.recoveryGrace();
    }

    @Bean
    Chore watchFlink(Node node) {
        return new Chore("flink-watch", Duration.ofSeconds(1), WORKERS, () -> node.claiming(this::lookAtOneDue));
    }

    private boolean lookAtOneDue(UUID claim) {
        Optional<Deployment> due = clusters.claim(claim).flatMap(deployments::find);
        due.ifPresent(deployment -> {
            try {
                look(deployment);
            } catch (DataIntegrityViolationException e) {
                if (deployments.find(deployment.id()).isPresent()) {
                    throw e;
                }
                log.debug("Deployment {} was deleted during a look at it", deployment.name());
            } finally {
                clusters.postpone(deployment, claim);
            }
        });
        return due.isPresent();
    }

    /** Asks the cluster, and then storage about the jobs that the cluster does not show running. Empty if the cluster answered. */
    Optional<String> look(Deployment deployment) {
        Instant at = clock.now();
        Set<UUID> open =
                store.unproven(deployment).stream().map(run -> run.job).collect(Collectors.toCollection(HashSet::new));
        Optional<String> fault = Optional.empty();
        Optional<Instant> answeringSince = Optional.empty();
        try {
            answeringSince =
                    clusters.of(deployment).flatMap(cluster -> enter(deployment, ask(deployment, cluster), at));
            if (answeringSince.isEmpty()) {
                fault = Optional.of("the deployment has no url");
            }
        } catch (ClusterException e) {
            fault = Optional.of(String.valueOf(e.getMessage()));
            clusters.failed(deployment, fault.get());
        }
        archives.read(deployment, at);
        // A job that this look has proven ended still gets its last look at storage.
        store.unproven(deployment).forEach(run -> open.add(run.job));
        for (Run run : open.stream().flatMap(job -> store.find(job).stream()).toList()) {
            if (fault.isEmpty() && run.isListed() && !run.hasEnded()) {
                traces.confirmDirectory(run);
            } else {
                traces.follow(
                        deployment,
                        run,
                        answeringSince
                                .filter(since -> staysAbsent(deployment, run, since, at))
                                .map(since -> "its cluster has answered for " + Durations.format(recoveryGrace)
                                        + " without it")
                                .orElse(null),
                        null);
            }
        }
        return fault;
    }

    /** A JobManager can answer before it has brought every job back. */
    private boolean staysAbsent(Deployment deployment, Run run, Instant answeringSince, Instant now) {
        Instant absent = run.absentSince;
        return absent != null
                && (run.listedBy == null || run.listedBy.equals(deployment.url()))
                && Collections.max(List.of(absent, answeringSince))
                        .plus(recoveryGrace)
                        .isBefore(now);
    }

    private Answers ask(Deployment deployment, Cluster cluster) {
        JsonNode config = cluster.find("/config").orElseGet(Json::object);
        Map<String, Listed> before = cluster.jobs();
        List<Sighting> seen = new ArrayList<>();
        for (Listed job : before.values()) {
            Optional<Run> run = store.newest(deployment, job.id());
            if (!run.map(known -> known.isDoneWith(job)).orElseGet(() -> sightings.isForgotten(deployment, job))) {
                seen.add(cluster.look(
                        job,
                        run.filter(known -> isSteady(known, job)).isPresent()
                                ? List.of(Sighting.CHECKPOINTS)
                                : Sighting.ROUTES));
            }
        }
        boolean recovers = seen.stream().noneMatch(one -> one.job().isTerminal()) || !cluster.lacksHighAvailability();
        // Another JobManager may have taken over between two requests, and answered for another job of the same id.
        Map<String, Listed> after = seen.isEmpty() ? before : cluster.jobs();
        seen.removeIf(one -> after.containsKey(one.job().id())
                && !after.get(one.job().id()).startedAt().equals(one.job().startedAt()));
        return new Answers(config, Sets.union(before.keySet(), after.keySet()), seen, recovers);
    }

    private boolean isSteady(Run run, Listed job) {
        return !job.isTerminal()
                && run.isIncarnation(job)
                && !run.starting
                && run.state.equals(job.state())
                && answers.get(run, Sighting.CHECKPOINT_CONFIG).isObject();
    }

    private Optional<Instant> enter(Deployment deployment, Answers got, Instant at) {
        long cache = Math.min(got.config().path("refresh-interval").asLong(DEFAULT_CACHE_MILLIS), LONGEST_CACHE_MILLIS);
        Sightings.Look look = new Sightings.Look(at, Duration.ofMillis(cache).plusSeconds(1), got.recovers());
        got.sightings().forEach(sighting -> sightings.fromCluster(deployment, sighting, look));
        store.unproven(deployment).stream()
                .filter(run -> run.absentSince == null && !got.listed().contains(run.externalId))
                .forEach(absent -> runs.change(absent, (pipeline, run) -> {
                    if (run.lookedAt.isBefore(at)) {
                        run.lookedAt = at;
                        run.absentSince = at;
                    }
                }));
        return clusters.answered(deployment, got.config());
    }
}
