package dev.custody.coordinator.complete;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.s3.S3Fault;
import dev.custody.testkit.s3.S3Gate;
import dev.custody.testkit.s3.S3Server;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.Worker;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class CompletionTest {

    private final Api api = Server.shared().api();
    private final S3Server s3 = Fixtures.s3();
    private final Worker worker = Worker.start(api, Server.S3, "'tolerableFailures': 5, 'retained': 1");

    @Test
    void theManifestHasEverythingThatARestoreNeeds() {
        Worker.Done base = worker.complete();
        JsonNode next = worker.trigger();
        worker.ack(next, "t0", "{'reuseAllExcept': [], 'metadata': {'offset': 12345678901234567890.10}}")
                .ok();
        String written = worker.ackOneFile(next, "t1");
        worker.completed(next);

        String text = Storage.read(manifestOf(next));

        JsonNode manifest = JsonMapper.shared().readTree(text);
        assertThat(manifest.get("format").asInt()).isEqualTo(1);
        assertThat(manifest.at("/checkpoint/pipeline").asString()).isEqualTo(worker.name);
        assertThat(manifest.findValuesAsString("path"))
                .containsExactly(base.paths().iterator().next(), written);
        assertThat(text).contains("12345678901234567890.10");
    }

    @Test
    void aManifestThatIsWrittenInPartsHasEachTaskOnceWithItsOwnFiles() {
        List<String> tasks =
                IntStream.range(0, 101).mapToObj("t%03d"::formatted).toList();
        worker.startJob(Map.of("tasks", tasks, "supersede", true));
        JsonNode pending = worker.trigger();
        List<String> written =
                tasks.stream().map(task -> worker.ackOneFile(pending, task)).toList();
        worker.completed(pending);

        JsonNode manifest =
                JsonMapper.shared().readTree(Storage.read(manifestOf(pending))).get("tasks");

        assertThat(manifest.findValuesAsString("task")).isEqualTo(tasks);
        assertThat(manifest.findValuesAsString("path")).isEqualTo(written);
    }

    @Test
    void aFileThatIsAbsentOrShortAbortsTheCheckpoint() {
        for (Consumer<Location> damage :
                List.<Consumer<Location>>of(Storage::remove, file -> Storage.write(file, "short"))) {
            JsonNode pending = worker.trigger();
            Location file = worker.home.resolve(worker.ackOneFile(pending, "t0"));
            damage.accept(file);
            worker.ackOneFile(pending, "t1");

            JsonNode failure = worker.settled(pending).get("failure");

            assertThat(failure.get("reason").asString()).isEqualTo("FILES_MISSING");
            assertThat(failure.get("detail").asString()).contains(file.toString());
        }
        worker.hasOnly();
    }

    @ParameterizedTest
    @EnumSource(names = {"LIST", "PUT"})
    void aStoreThatIsUnwellDelaysTheCheckpointAndItSaysSo(Kind failing) {
        JsonNode pending = worker.trigger();
        try (S3Fault busy = s3.on(failing, worker.home).fail(503)) {
            Worker.TASKS.forEach(task -> worker.ackOneFile(pending, task));

            assertThat(await("the failure to show").until(() -> worker.waitingFor(pending), why -> why.contains("503")))
                    .contains(worker.home.toString());
            assertThat(busy.hits()).isPositive();
        }

        assertThat(worker.completed(pending).get("waitingFor").isNull()).isTrue();
    }

    @Test
    void aStoreThatHangsIsNamedToo() {
        JsonNode pending = worker.trigger();
        try (S3Gate hanging = s3.on(Kind.PUT, worker.home).gateBefore()) {
            Worker.TASKS.forEach(task -> worker.ackOneFile(pending, task));
            hanging.awaitArrival();

            assertThat(worker.waitingFor(pending)).contains(worker.home.toString(), "is taking long");
        }

        worker.completed(pending);
    }

    @Test
    void aManifestThatCannotBeWrittenInTimeAbortsTheCheckpointButFailsNoJob() {
        api.put(worker.url, "{'checkpoints': {'tolerableFailures': 0}}").ok();
        JsonNode pending = worker.trigger();
        try (S3Fault denied = s3.on(Kind.PUT, worker.home).fail(403)) {
            Worker.TASKS.forEach(task -> worker.ackOneFile(pending, task));

            worker.waitingFor(pending);
            Server.shared()
                    .jdbc()
                    .sql("update pending_checkpoints set deadline = service_now() where job_id = ?::uuid")
                    .param(worker.jobId())
                    .update();

            JsonNode failure = worker.settled(pending).get("failure");

            assertThat(failure.get("reason").asString()).isEqualTo("STORAGE_ERROR");
            assertThat(failure.get("detail").asString()).contains("timeout", "403");
            assertThat(denied.hits()).isPositive();
        }
        assertThat(worker.jobStatus()).isEqualTo("RUNNING");
        api.get(worker.url + "/restore-point?allowRunning=true").refused(404, "NO_RESTORE_POINT");
    }

    @Test
    void aCompletionThatLosesToAnAbortLeavesNoManifest() {
        JsonNode pending = worker.trigger();
        try (S3Gate writing = s3.on(Kind.PUT, manifestOf(pending)).gateBefore();
                S3Gate written = s3.on(Kind.PUT, manifestOf(pending)).gateAfter()) {
            Worker.TASKS.forEach(task -> worker.ackOneFile(pending, task));
            writing.awaitArrival();

            // The decline gets through, so no lock is held while storage is written.
            worker.decline(pending);
            worker.awaitSweeps(Server.shared());
            writing.open();
            written.awaitArrival();
            assertThat(Storage.exists(manifestOf(pending))).isTrue();
        }

        await("the manifest to be swept").until(() -> Storage.list(worker.home).isEmpty());
        assertThat(worker.now(pending).get("status").asString()).isEqualTo("ABORTED");
    }

    @Test
    void anAbortedSavepointCannotBeRestoredEvenWhileItsManifestIsThere() {
        api.post(worker.url + "/savepoints").expect(202);
        JsonNode savepoint = worker.triggered("SAVEPOINT");
        try (S3Gate written = s3.on(Kind.PUT, manifestOf(savepoint)).gateAfter()) {
            Worker.TASKS.forEach(task -> worker.ackOneFile(savepoint, task));
            written.awaitArrival();
            try (S3Gate sweeping = s3.on(Kind.LIST, worker.home).times(1).gateBefore();
                    S3Fault undeletable =
                            s3.on(Kind.DELETE_OBJECTS, worker.home).gateBefore()) {
                worker.decline(savepoint);
                sweeping.awaitArrival();

                worker.tryStartJob(Map.of("supersede", true, "restore", Map.of("location", savepoint.get("location"))))
                        .expect(409);
                assertThat(Storage.exists(manifestOf(savepoint))).isTrue();
            }
        }
        worker.hasOnly();
    }

    @Test
    void aPendingCheckpointKeepsItsBase() {
        Worker.Done base = worker.complete();
        api.put(worker.url, "{'checkpoints': {'retained': 1, 'maxConcurrent': 2}}")
                .ok();
        JsonNode quick = worker.trigger();
        JsonNode slow = worker.trigger();

        worker.hasOnly(base, worker.complete(quick));

        Worker.TASKS.forEach(task -> worker.ack(slow, task, "{'reuseAllExcept': [], 'expectedFiles': 1}")
                .ok());
        worker.completed(slow);
        worker.hasOnly(base);
    }

    private Location manifestOf(JsonNode checkpoint) {
        return Location.parse(checkpoint.get("location").asString()).resolve("_custody_manifest.json");
    }
}
