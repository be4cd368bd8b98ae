package dev.custody.flink.watch;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.flink.Deployments;
import dev.custody.flink.MockCluster;
import dev.custody.flink.MockJob;
import dev.custody.flink.Watched;
import dev.custody.flink.cluster.FlinkJson;
import dev.custody.flink.deployment.ClusterStore;
import dev.custody.flink.evidence.StorageEvidence;
import dev.custody.platform.database.DatabaseClock;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Server;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class WatchingTest {

    @RegisterExtension
    final Watched flink = new Watched();

    private final Api api = flink.api;
    private final MockCluster cluster = flink.cluster;
    private final Watcher watcher = Server.shared().bean(Watcher.class);

    @Test
    void historyOutlastsFlinksTenEntriesAndItsFailover() {
        MockJob job = flink.job();
        cluster.jobs.put(job.id, job);
        for (int round = 1; round <= 2; round++) {
            IntStream.range(0, 8).forEach(n -> job.checkpoint());
            int all = round * 8;
            await("the poll")
                    .until(
                            () -> api.get(flink.pipeline + "/checkpoints"),
                            answer -> answer.status() == 200
                                    && answer.body().get("items").size() == all);
            job.recover();
        }
        flink.look();

        assertThat(api.items(flink.pipeline + "/checkpoints?released=false"))
                .extracting(one -> one.get("externalId").asString())
                .containsExactly("16");
        assertThat(api.items("/jobs?externalId=" + job.id)).hasSize(1);
        assertThat(flink.read("/jobs/" + job.id + "/checkpoints/details/1")
                        .ok()
                        .get("discarded")
                        .asBoolean())
                .isTrue();
    }

    @Test
    void anOlderAnswerDoesNotReleaseACheckpointThatStorageHasShownSince() {
        MockJob job = flink.running();
        Optional<String> older = job.answer("/checkpoints").map(JsonNode::toString);
        cluster.playback = path -> path.endsWith("/checkpoints") ? older : Optional.empty();
        job.checkpoint();
        Server server = Server.shared();
        server.bean(StorageEvidence.class)
                .examine(
                        server.bean(Deployments.class).get(flink.registered.name),
                        UUID.fromString(flink.record(job).get("id").asString()));

        flink.look();

        assertThat(api.items(flink.pipeline + "/checkpoints?released=false"))
                .extracting(one -> one.get("externalId").asString())
                .containsExactly("2");
    }

    @Test
    void anAnswerThatIsRecordedLateDoesNotHideANewerFailure() {
        Watcher.PendingLook answered = lookWhoseRequestsHaveEnded();
        cluster.dead = true;
        flink.look();

        watcher.finish(answered);

        assertThat(status().get("state").asString()).isEqualTo("UNREACHABLE");
    }

    @Test
    void aFailureThatIsRecordedLateDoesNotHideANewerAnswer() {
        cluster.dead = true;
        Watcher.PendingLook failed = lookWhoseRequestsHaveEnded();
        cluster.dead = false;
        flink.look();

        assertThat(watcher.finish(failed)).isPresent();

        assertThat(status().get("state").asString()).isEqualTo("ANSWERING");
    }

    @Test
    void aFailureThatIsRecordedLateMayStillHaveBeenARestart() {
        cluster.dead = true;
        Watcher.PendingLook failed = lookWhoseRequestsHaveEnded();
        cluster.dead = false;
        flink.look();
        watcher.finish(failed);
        Instant backAt = Server.shared().bean(DatabaseClock.class).now();

        Optional<Instant> answeringSince =
                Server.shared().bean(ClusterStore.class).recordAnswer(failed.deployment(), backAt, FlinkJson.object());

        assertThat(answeringSince.orElseThrow()).isAfter(backAt);
    }

    private Watcher.PendingLook lookWhoseRequestsHaveEnded() {
        flink.stopPolling();
        Watcher.PendingLook look =
                watcher.begin(Server.shared().bean(Deployments.class).get(flink.registered.name));
        await("the look's requests").until(look.view()::isDone);
        return look;
    }

    @Test
    void headersReachTheClusterAndNothingElse() {
        String secret = "Bearer " + UUID.randomUUID();
        String answer = flink.configure(Map.of("headers", Map.of("Authorization", secret)))
                .ok()
                .toString();
        flink.configure(Map.of()).ok();
        cluster.authorizations.clear();
        flink.look();
        assertThat(cluster.authorizations).contains(secret);
        assertThat(status().get("headers").toString()).contains("Authorization");
        assertThat(flink.configure(Map.of("headers", Map.of("Authorization", secret + "\n")))
                        .refused(400, "INVALID_REQUEST"))
                .doesNotContain(secret);
        assertThat(answer + status() + api.get("/audit").ok() + health()).doesNotContain(secret);

        try (MockCluster other = new MockCluster()) {
            cluster.redirectTo = other.url();
            flink.look();
            assertThat(other.paths).isEmpty();
            await("the fault").until(() -> status().path("fault").asString("").contains("redirects are not followed"));

            flink.configure(Map.of("url", other.url())).ok();
            flink.look();
            assertThat(other.authorizations).containsExactly("null");
        }
    }

    @Test
    void aClusterThatDoesNotAnswerShowsInHealthButNotInReadiness() {
        flink.look();
        assertThat(status().get("flinkVersion").asString()).isEqualTo("1.20.3");
        cluster.dead = true;

        await("health to show it")
                .until(() -> health().at("/components/flink/status").asString().equals("DEGRADED"));
        api.send("GET", "/actuator/health/readiness", null).ok();
        flink.read("/jobs/" + MockJob.randomId() + "/checkpoints").expect(503);
        flink.read("/config").ok();
    }

    @Test
    void theReadProtocolIsLiveAndPassesNothingElseThrough() {
        MockJob job = flink.running();
        Location fresh = job.checkpoint();

        assertThat(flink.read("/jobs/" + job.id + "/checkpoints")
                        .ok()
                        .at("/latest/completed/external_path")
                        .asString())
                .endsWith(fresh.name());
        assertThat(flink.read("/jobs").ok().at("/jobs/0/status").asString()).isEqualTo("RUNNING");
        assertThat(flink.read("/jobs/overview")
                        .ok()
                        .at("/jobs/0/pending-operators")
                        .isInt())
                .isTrue();
        assertThat(flink.read("/jobs/" + job.id).ok().has("pending-operators")).isTrue();
        assertThat(flink.read("/jobs/" + MockJob.randomId())
                        .expect(404)
                        .get("errors")
                        .isArray())
                .isTrue();
        flink.read("/jobs/xyz").expect(400);
        flink.read("/jars").expect(404);
        assertThat(api.send("POST", "/flink/" + flink.registered.name + "/v1/jobs/" + job.id + "/stop", "{}")
                        .status())
                .isEqualTo(404);
        assertThat(cluster.paths).doesNotContain("/jars", "/jobs/" + job.id + "/stop");

        flink.cancel(job);
        cluster.dead = true;
        assertThat(flink.read("/jobs/" + job.id).ok().get("state").asString()).isEqualTo("CANCELED");
        assertThat(flink.read("/jobs/" + job.id + "/execution-result")
                        .ok()
                        .at("/job-execution-result/application-status")
                        .asString())
                .isEqualTo("CANCELED");
        flink.read("/jobs/" + job.id + "/exceptions").ok();
        flink.read("/jobs/" + job.id + "/checkpoints/config").ok();
    }

    @Test
    void aNameThatIsNotValidOrIsTakenStillGetsAPipelineOfItsOwn() {
        api.put(flink.pipeline, "{}").expect(201);
        List<String> names = Stream.of("orders", "insert into <a>\0", "insert into <b>\0")
                .map(name -> flink.record(flink.submit(new MockJob(MockJob.randomId(), name, flink.checkpoints)))
                        .get("pipeline")
                        .asString())
                .toList();

        assertThat(names)
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches(flink.registered.name + "\\.[\\w-]+-[0-9a-f]{8}"));
    }

    private JsonNode status() {
        return api.get(flink.registered.url + "/cluster").ok();
    }

    private JsonNode health() {
        return api.send("GET", "/actuator/health", null).ok();
    }
}
