package dev.custody.e2e;

import static dev.custody.e2e.ClientLeftovers.assertOnlyKeptFilesRemain;
import static dev.custody.testkit.Patience.await;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.platform.permission.Role;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.CustodyProcess;
import dev.custody.testkit.s3.S3Gate;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.TestToken;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The example's jar against the server's jar, as a newcomer runs them. */
@Timeout(900)
class ExampleIT {

    /** At this rate the input would last longer than any test, so only a run without it finishes. */
    private static final String SLOWLY = "--rate=500";

    private static final int WORDS = 500_000;
    private static final String REUSING = "checkpoint \\d+: uploaded [^\n]*, reused [1-9]";
    private static final Location BUCKET = Fixtures.s3().newBucket();

    static CustodyProcess server;

    @TempDir
    Path home;

    final Api api = server.api();
    final String pipeline = Fixtures.unique("wordcount");
    final Map<String, Long> plainCount = new HashMap<>();
    final List<String> options = new ArrayList<>();

    @BeforeAll
    static void startServer() {
        server = Fixtures.process()
                .with(Fixtures.root("s3", BUCKET, true))
                .with(Map.of("custody.cleanup.straggler-grace", "1s"));
        server.start();
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @BeforeEach
    void writeInputAndToken() throws IOException {
        Random random = new Random(1);
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < WORDS; i++) {
            String word = "wörd" + random.nextInt(1 + random.nextInt(5_000));
            plainCount.merge(word, 1L, Long::sum);
            text.append(word).append(i % 10 == 9 ? ".\n" : " ");
        }
        Files.writeString(home.resolve("input.txt"), text);
        // Where the example looks by default, but with no more rights than it should need.
        String token = TestToken.issue(api, Role.WORKER, pipeline).secret();
        Files.writeString(Files.createDirectory(home.resolve(".custody")).resolve("admin-token"), token + "\n");
        options.addAll(List.of("--server=" + api.address(), "--pipeline=" + pipeline, "--interval=200"));
    }

    @Test
    void countsRightThroughAKillMidCheckpointAndAKillOfTheServer() throws Exception {
        long interrupted;
        try (ExampleRun first = count(SLOWLY)) {
            first.await(REUSING);
            interrupted = freezeMidCheckpoint(first);
        }

        try (ExampleRun second = count(SLOWLY)) {
            second.await("Resumed from .*" + REUSING);
            server.kill();
            second.await("does not answer.*% +[\\d,]+ words.*% +[\\d,]+ words");
            server.start();
            second.await("answers again.*" + REUSING + ".*" + REUSING);
            options.add("--restore="
                    + pinRestorePointWithQueuedWords().get("location").asString());
        }

        try (ExampleRun last = count("--shards=3", "--output=" + home.resolve("counts"))) {
            assertThat(last.exits(0))
                    .containsPattern("[1-9]\\d* of them replayed")
                    .contains("500,000 words, ")
                    .doesNotContain("Exception");
        }
        api.delete("/pipelines/" + pipeline + "/pins/queued").ok();
        assertThat(checkpoint(interrupted).get("status").asString()).isEqualTo("ABORTED");
        assertCountsAreRightAndNothingIsLeft();
    }

    @Test
    @Tag("slow")
    void countsRightOnS3ThroughKillsMidUploadAndMidRestoreAndAStop() throws Exception {
        Location location = BUCKET.resolve(pipeline);
        options.addAll(List.of(
                "--location=" + location, "--s3-endpoint=" + Fixtures.s3().endpoint()));
        try (ExampleRun first = count(SLOWLY)) {
            first.await(REUSING);
            killAt(first, Kind.PUT, location);
        }
        try (ExampleRun restoring = count(SLOWLY)) {
            killAt(restoring, Kind.GET, location);
        }
        assertThat(api.get("/pipelines/" + pipeline + "/holds").text()).contains("restore of job");

        try (ExampleRun stopped = count(SLOWLY, "--shards=2")) {
            stopped.await("Resumed from .*" + REUSING);
            String savepoint = api.result(
                            api.post("/pipelines/" + pipeline + "/stop").ok())
                    .get("location")
                    .asString();
            assertThat(stopped.exits(0)).contains("Stopped with the savepoint " + savepoint);
        }

        try (ExampleRun last = count("--shards=2", "--output=" + home.resolve("counts"))) {
            assertThat(last.exits(0)).contains("Resumed from " + location);
        }
        assertCountsAreRightAndNothingIsLeft();
    }

    @Test
    @Tag("slow")
    void yieldsToASuccessorEndsTidilyOnASignalAndRefusesOtherText() throws Exception {
        try (ExampleRun first = count(SLOWLY)) {
            first.await(REUSING);
            try (ExampleRun second = count(SLOWLY)) {
                assertThat(first.exits(3)).contains("is CANCELED");
                second.await("Resumed from .*" + REUSING);
                second.signal("TERM");
                assertThat(second.exits(143)).endsWith("Run the same command to resume.\n");
            }
        }
        assertThat(home.resolve(".cache/custody-wordcount").toFile().list()).containsExactly("custody.lock");
        assertThat(api.items("/jobs?status=RUNNING&pipeline=" + pipeline)).isEmpty();

        Files.writeString(home.resolve("input.txt"), "Other text, other counts");
        try (ExampleRun refused = count()) {
            assertThat(refused.exits(1))
                    .contains("input.txt has changed", "Add --fresh")
                    .hasLineCount(2);
        }
        try (ExampleRun fresh = count("--fresh")) {
            assertThat(fresh.exits(0)).containsSubsequence("2  other", "1  counts", "1  text", "4 words, 3 distinct");
        }
    }

    private ExampleRun count(String... more) throws IOException {
        List<String> arguments = new ArrayList<>(options);
        arguments.addAll(List.of(more));
        arguments.add(home.resolve("input.txt").toString());
        return new ExampleRun(home, arguments);
    }

    /** Suspends the example until it is caught with some of a checkpoint's files written, and gives that one's id. */
    private long freezeMidCheckpoint(ExampleRun run) throws Exception {
        Location location = Location.parse(run.await("checkpoints in ([^\n]+)").group(1));
        Set<String> seen = new HashSet<>(List.of(location.toPath().toFile().list()));
        return await("a checkpoint that is partly written")
                .atMost(Duration.ofMinutes(10))
                .pollInterval(Duration.ofMillis(1))
                .until(() -> freezeAtNewCheckpoint(run, location, seen), OptionalLong::isPresent)
                .orElseThrow();
    }

    private OptionalLong freezeAtNewCheckpoint(ExampleRun run, Location location, Set<String> seen) throws Exception {
        for (String name : location.toPath().toFile().list()) {
            if (seen.add(name)) {
                run.signal("STOP");
                Set<Location> written = Storage.list(location.resolve(name));
                long shards = written.stream()
                        .filter(file -> file.name().startsWith("OPTIONS"))
                        .count();
                if (!written.isEmpty() && shards < 4) {
                    long id = Long.parseLong(name.split("-")[1]);
                    // One that has been released since is partly there too.
                    if (checkpoint(id).get("status").asString().equals("PENDING")) {
                        return OptionalLong.of(id);
                    }
                }
                run.signal("CONT");
            }
        }
        return OptionalLong.empty();
    }

    /** Nearly every cut has queued words. The next run is pointed at one that surely does, so that it must replay. */
    private JsonNode pinRestorePointWithQueuedWords() {
        String route = "/pipelines/" + pipeline;
        return await("a checkpoint with in-flight records")
                .until(
                        () -> api.get(route + "/restore-point?allowRunning=true")
                                .ok(),
                        point -> api.put(route + "/pins/queued", Map.of("checkpoint", point.get("checkpoint")))
                                                .status()
                                        < 300
                                && api.get(checkpointRoute(
                                                        point.get("checkpoint").asLong()) + "/files")
                                        .text()
                                        .contains("_in-flight"));
    }

    private static void killAt(ExampleRun run, Kind request, Location location) {
        try (S3Gate gate = Fixtures.s3()
                .on(request, file -> location.contains(file) && file.name().endsWith(".sst"))
                .gateAfter()) {
            gate.awaitArrival();
            run.close();
        }
    }

    private JsonNode checkpoint(long id) {
        return api.get(checkpointRoute(id)).ok();
    }

    private String checkpointRoute(long id) {
        return "/pipelines/" + pipeline + "/checkpoints/" + id;
    }

    private void assertCountsAreRightAndNothingIsLeft() throws IOException {
        try (Stream<String> lines = Files.lines(home.resolve("counts"))) {
            Map<String, Long> counts =
                    lines.map(line -> line.split("\t")).collect(toMap(line -> line[0], line -> Long.valueOf(line[1])));
            assertThat(counts).isEqualTo(plainCount);
        }
        assertOnlyKeptFilesRemain(api, pipeline);
        assertThat(home.resolve(".cache/custody-wordcount").toFile().list()).containsExactly("custody.lock");
    }
}
