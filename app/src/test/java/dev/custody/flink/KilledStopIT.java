package dev.custody.flink;

import static dev.custody.flink.Watched.locationOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.storage.Location;
import dev.custody.support.Fixtures;
import dev.custody.support.Storage;
import dev.custody.testkit.Api;
import dev.custody.testkit.CustodyProcess;
import dev.custody.testkit.Eventually;
import dev.custody.testkit.flink.FlinkClient;
import dev.custody.testkit.flink.RecoveringFlink;
import dev.custody.testkit.flink.StopStep;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Real Flink 2.3 with high availability and an exactly-once sink, and the built jar. Both die by {@code kill -9}. */
class KilledStopIT {

    private static final Duration ONLY_WHEN_ASKED = Duration.ofDays(10_000);
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final Location HOME = Location.of(Fixtures.directory());
    private static final Location CHECKPOINTS = HOME.resolve("checkpoints");

    private static CustodyProcess custody;
    private static RecoveringFlink flink;
    private static Api api;
    private static Registered deployment;

    @BeforeAll
    static void start() throws IOException {
        int port = CustodyProcess.freePort();
        flink = new RecoveringFlink(
                Fixtures.directory(), port, HOME.resolve("archive").toPath());
        custody = Fixtures.process().with(Fixtures.root("flink", HOME, true)).start();
        api = custody.api();
        deployment = new Registered(api, CHECKPOINTS);
        api.put(
                        deployment.url,
                        Map.of(
                                "directories", List.of(CHECKPOINTS.toString()),
                                "url", "http://127.0.0.1:" + port,
                                "savepointDirectory", HOME.resolve("savepoints").toString(),
                                "archiveDirectory", HOME.resolve("archive").toString(),
                                "pollInterval", "500ms"))
                .ok();
    }

    @AfterAll
    static void stop() {
        flink.close();
        custody.close();
    }

    @ParameterizedTest(name = "at {0}, with Custody: {1}")
    @CsvSource({"WRITTEN, false", "COMMITTED, true", "FINISHED, false"})
    void aJobManagerThatDiesBeforeTheEndIsDurableBringsTheJobBack(StopStep step, boolean custodyToo)
            throws IOException {
        String name = step.name().toLowerCase(Locale.ROOT);
        submit(name);
        JsonNode stop = stopUpTo(name, step);
        Location stale = Eventually.until(
                        "the savepoint to be seen",
                        PATIENCE,
                        () -> operation(stop).at("/progress/savepoint"),
                        JsonNode::isString)
                .stringValueOpt()
                .map(Location::parse)
                .orElseThrow();

        flink.kill();
        if (custodyToo) {
            custody.kill();
            custody.start();
        }

        api.get(pipeline(name) + "/restore-point").refused(409, "END_UNCONFIRMED");
        assertThat(operation(stop).get("status").asString()).isEqualTo("RUNNING");

        flink.startAgain();

        Location savepoint = locationOf(api.result(stop));
        assertThat(savepoint).isNotEqualTo(stale);
        int byFailover = restoreAndCountDuplicates(name, savepoint);
        // Flink went back to a checkpoint, and so repeated what the first stop had committed.
        assertThat(byFailover > 0).isEqualTo(step != StopStep.WRITTEN);
    }

    @Test
    void aStopThatNobodySawFinishIsFoundAndServedToFlinksOwnClient() throws IOException {
        String job = submit("unseen");
        JsonNode stop = stopUpTo("unseen", StopStep.WRITTEN);
        custody.kill();
        flink.resume();
        flink.awaitCleanup(job);
        flink.kill();
        custody.start();

        Location savepoint = locationOf(api.result(stop));

        try (FlinkClient client = new FlinkClient(
                Fixtures.directory(), api.address().getPort(), "/flink/" + deployment.name, Api.TOKEN)) {
            assertThat(client.listed(job)).isEqualTo("unseen FINISHED");
            assertThat(client.described(job)).isEqualTo("FINISHED FINISHED");
            assertThat(client.succeeded(job)).isTrue();
            assertThat(Location.parse(client.latestSavepoint(job))).isEqualTo(savepoint);
        } finally {
            flink.startAgain();
        }
        assertThat(restoreAndCountDuplicates("unseen", savepoint)).isZero();
    }

    @Test
    void aRunningJobThatIsCleanedAgainAndAgainSurvivesAKill() throws IOException {
        String job = flink.submit("cleaned", CHECKPOINTS.toPath(), Duration.ofMillis(500), null);
        awaitCheckpointOf("cleaned", job);
        for (int round = 0; round < 3; round++) {
            Location orphan = Storage.write(CHECKPOINTS.resolve(job + "/shared/" + UUID.randomUUID()), "planted");

            deployment.apply(deployment.scan("{'minAge': '0s', 'includeRunning': true}"));

            assertThat(Storage.exists(orphan)).isFalse();
        }

        flink.kill();
        long before = flink.committed("cleaned").size();
        flink.startAgain();
        Eventually.until(
                "the recovered job to commit",
                PATIENCE,
                () -> flink.committed("cleaned").size(),
                now -> now > before + 1000);

        api.result(api.post(pipeline("cleaned") + "/stop").expect(202));
        flink.awaitCleanup(job);
        assertThat(duplicates("cleaned")).isZero();
    }

    private static String submit(String name) throws IOException {
        String job = flink.submit(name, CHECKPOINTS.toPath(), ONLY_WHEN_ASKED, null);
        commitSomething(name, job);
        awaitCheckpointOf(name, job);
        return job;
    }

    private static void commitSomething(String name, String job) {
        int before = flink.committed(name).size();
        Eventually.until(
                "a commit",
                PATIENCE,
                () -> {
                    flink.checkpoint(job);
                    return flink.committed(name).size();
                },
                now -> now > before);
    }

    private static void awaitCheckpointOf(String name, String job) {
        Eventually.until(
                "Custody to see a checkpoint",
                PATIENCE,
                () -> api.get(pipeline(name) + "/checkpoints").text(),
                listed -> listed.contains(job + "/chk-"));
    }

    private static JsonNode stopUpTo(String name, StopStep step) {
        flink.pauseNextStopAt(step);
        JsonNode stop = api.post(pipeline(name) + "/stop").expect(202);
        flink.awaitPause();
        return stop;
    }

    /** Checks that a restore from what Custody names loses no record and repeats none, and gives the duplicates from before. */
    private static int restoreAndCountDuplicates(String name, Location savepoint) throws IOException {
        assertThat(locationOf(api.get(pipeline(name) + "/restore-point").ok())).isEqualTo(savepoint);
        int before = duplicates(name);

        String job = flink.submit(name, CHECKPOINTS.toPath(), ONLY_WHEN_ASKED, savepoint.toString());
        commitSomething(name, job);
        flink.cancel(job);

        assertThat(duplicates(name)).isEqualTo(before);
        return before;
    }

    private static int duplicates(String name) {
        List<Long> committed = flink.committed(name);
        List<Long> distinct = committed.stream().distinct().toList();
        assertThat(distinct)
                .isNotEmpty()
                .isEqualTo(LongStream.range(0, distinct.size()).boxed().toList());
        return committed.size() - distinct.size();
    }

    private static JsonNode operation(JsonNode started) {
        return api.get("/operations/" + started.get("id").asString()).ok();
    }

    private static String pipeline(String name) {
        return "/pipelines/" + deployment.name + "." + name;
    }
}
