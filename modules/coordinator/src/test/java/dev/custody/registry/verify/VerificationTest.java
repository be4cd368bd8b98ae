package dev.custody.registry.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.registry.CheckpointVerifier;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.s3.S3Gate;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.Worker;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class VerificationTest {

    private final Server server = Server.shared();
    private final Api api = server.api();
    private final Worker worker = Worker.start("'retained': 1, 'tolerableFailures': 1");

    @Test
    void aLossBreaksTheCheckpointShowsAndMakesTheNextOneFull() {
        Worker.Done damaged = worker.complete();
        Location lost = worker.home.resolve(damaged.paths().iterator().next());
        JsonNode buildingOnIt = worker.trigger();

        Storage.remove(lost);

        assertThat(verify(damaged, true)).contains(lost.toString());
        JsonNode health = api.send("GET", "/actuator/health", null).ok().at("/components/checkpoints");
        assertThat(health.toString()).contains("DEGRADED", damaged.location());
        server.runChores("sample-metrics");
        assertThat(brokenMetric()).isEqualTo(health.at("/details/broken").asDouble());
        Worker.TASKS.forEach(
                task -> worker.ack(buildingOnIt, task, "{'reuseAllExcept': []}").ok());
        assertThat(worker.settled(buildingOnIt).at("/failure/reason").asString())
                .isEqualTo("FILES_MISSING");
        Worker.Done full = worker.complete();
        assertThat(full.checkpoint().get("base").isNull()).isTrue();
        worker.hasOnly(full);
    }

    @Test
    void aFileThatIsPutBackMendsIt() {
        Worker.Done damaged = worker.complete();
        Location file = worker.home.resolve(damaged.paths().iterator().next());
        String content = Storage.read(file);
        Storage.remove(file);
        verify(damaged, true);

        Storage.write(file, content);

        verify(damaged, false);
        assertThat(worker.trigger().get("base").asLong()).isEqualTo(damaged.id());
    }

    @Test
    void anOlderListingDoesNotMendALossThatWasFoundSince() {
        Worker onS3 = Worker.start(api, Server.S3, "'retained': 1");
        Worker.Done damaged = onS3.complete();
        onS3.awaitSweeps(server);
        Pipeline pipeline = server.bean(Pipelines.class).get(onS3.name);
        CheckpointVerifier verifier = server.bean(CheckpointVerifier.class);
        Location lost = onS3.home.resolve(damaged.paths().iterator().next());

        CompletableFuture<Void> older;
        try (S3Gate listing = Fixtures.s3().on(Kind.LIST, onS3.home).times(1).gateAfter()) {
            older = CompletableFuture.runAsync(() -> verifier.recordLossesOfKept(pipeline));
            listing.awaitArrival();
            Storage.remove(lost);
            verifier.recordLossesOfKept(pipeline);
        }
        older.join();

        assertThat(onS3.now(damaged.checkpoint()).get("broken").asString("")).contains(lost.toString());
    }

    private String verify(Worker.Done done, boolean broken) {
        server.jdbc()
                .sql(
                        "update verifications set started_at = now() - interval '1 hour' where pipeline_id = (select id from pipelines where name = ?)")
                .param(worker.name)
                .update();
        server.runChores("verification");
        JsonNode loss = worker.now(done.checkpoint()).get("broken");
        assertThat(!loss.isNull()).as("broken: %s", loss).isEqualTo(broken);
        return loss.asString("");
    }

    private double brokenMetric() {
        return api.send("GET", "/actuator/metrics/custody.checkpoints.broken", null)
                .ok()
                .at("/measurements/0/value")
                .asDouble();
    }
}
