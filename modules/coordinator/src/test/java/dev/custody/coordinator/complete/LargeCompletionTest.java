package dev.custody.coordinator.complete;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.registry.Manifests;
import dev.custody.storage.Location;
import dev.custody.testkit.s3.S3Fault;
import dev.custody.testkit.s3.S3Gate;
import dev.custody.testkit.s3.S3Server;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.Worker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A checkpoint of so many files that its manifest is put together while they are listed. */
class LargeCompletionTest {

    private static final int FILES = 1000;

    private final S3Server s3 = Fixtures.s3();
    private final Worker worker = Worker.start(Server.shared().api(), Server.S3, "'tolerableFailures': 5");
    private final JsonNode pending = worker.trigger();
    private final Location manifest =
            Manifests.in(Location.parse(pending.get("location").asString()));
    private final List<Map<String, Object>> files = IntStream.range(0, FILES)
            .mapToObj(number -> worker.write(pending, "t0/" + number, true))
            .toList();

    @Test
    void theManifestWaitsForTheListing() {
        try (S3Gate listing = s3.on(Kind.LIST, worker.home).gateBefore()) {
            acknowledge();
            listing.awaitArrival();

            await("no manifest").during(Duration.ofSeconds(1)).until(() -> !Storage.exists(manifest));
        }

        worker.completed(pending);
        assertThat(JsonMapper.shared().readTree(Storage.read(manifest)).findValuesAsString("path"))
                .hasSize(FILES);
    }

    @Test
    void noManifestIsSentIfAFileIsMissing() {
        Location lost = loseAFile();
        try (S3Fault sent = s3.on(Kind.PUT, manifest).fail(403)) {
            acknowledge();

            JsonNode failure = worker.settled(pending).get("failure");

            assertThat(failure.get("reason").asString()).isEqualTo("FILES_MISSING");
            assertThat(failure.get("detail").asString()).contains(lost.toString());
            assertThat(sent.hits()).isZero();
        }
        worker.hasOnly();
    }

    @Test
    void noManifestIsSentWhileTheListingFails() {
        try (S3Fault sent = s3.on(Kind.PUT, manifest).fail(403);
                S3Fault unlisted = s3.on(Kind.LIST, worker.home).fail(503)) {
            acknowledge();

            await("the failure to show").until(() -> worker.waitingFor(pending), why -> why.contains("503"));
            assertThat(sent.hits()).isZero();
        }

        worker.completed(pending);
    }

    @Test
    void noManifestIsSentIfAnAbortHidesAMissingFileFromTheListing() {
        loseAFile();
        try (S3Fault sent = s3.on(Kind.PUT, manifest).fail(403);
                S3Gate listing = s3.on(Kind.LIST, worker.home).times(1).gateAfter()) {
            acknowledge();
            listing.awaitArrival();
            // By the time that the attempt is called slow, it has read all the rows for its manifest.
            assertThat(worker.waitingFor(pending)).contains("is taking long");
            worker.decline(pending);
            worker.awaitSweeps(Server.shared());

            try (S3Gate sweepAfterTheAttempt = s3.on(Kind.LIST, worker.home).gateBefore()) {
                listing.open();
                sweepAfterTheAttempt.awaitArrival();
            }

            assertThat(sent.hits()).isZero();
        }
        worker.hasOnly();
    }

    private void acknowledge() {
        worker.ack(pending, "t0", Map.of("files", files)).ok();
        worker.ack(pending, "t1", Map.of()).ok();
    }

    private Location loseAFile() {
        Location lost = worker.home.resolve(String.valueOf(files.get(0).get("path")));
        Storage.remove(lost);
        return lost;
    }
}
