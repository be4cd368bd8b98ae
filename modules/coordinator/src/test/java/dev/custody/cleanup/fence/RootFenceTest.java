package dev.custody.cleanup.fence;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.s3.S3Fault;
import dev.custody.testkit.s3.S3Server;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.TestDatabase;
import dev.custody.testkit.server.Worker;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class RootFenceTest {

    private final S3Server s3 = Fixtures.s3();
    private final TestDatabase database = TestDatabase.create();

    @Test
    void anOlderDatabaseFreezesTheRootAndAReconcileCatchesItUp() {
        Location root = Location.of(Fixtures.directory());
        Worker worker;
        Worker.Done first;
        JsonNode pendingInBackup;
        String plan;
        try (Server server = start(database, root)) {
            worker = Worker.start(server.api(), root, "'retained': 1, 'tolerableFailures': 1");
            first = worker.complete();
            pendingInBackup = worker.trigger();
            worker.ack(pendingInBackup, "t0", "{'reuseAllExcept': []}").ok();
            JsonNode scan =
                    worker.api.result(worker.api.post(worker.url + "/scans").ok());
            plan = "/cleanup/plans/" + scan.get("plan").asString();
        }
        TestDatabase backup = database.copy();
        Worker later;
        Worker.Done stopped;
        Set<String> needed = new TreeSet<>(Set.of(first.paths().iterator().next()));
        JsonNode newest;
        try (Server server = start(database, root)) {
            worker.api = server.api();
            needed.add(worker.ackOneFile(pendingInBackup, "t1"));
            worker.completed(pendingInBackup);
            worker.api
                    .put(worker.url + "/pins/forgotten", Map.of("checkpoint", 2))
                    .ok();
            newest = worker.trigger();
            Worker.TASKS.forEach(
                    task -> worker.ack(newest, task, "{'reuseAllExcept': []}").ok());
            worker.completed(newest);
            later = Worker.start(server.api(), root, "'retained': 7");
            stopped = later.stop();
            worker.hasOnly(needed);
            worker.write(worker.trigger(), "never-finished", false);
        }
        Set<Location> before = Storage.list(root);
        try (Server cautious = Server.start(List.of(backup.copy().settings(), Fixtures.root("state", root, false)))) {
            cautious.api().get(worker.url + "/restore-point?allowRunning=true").refused(409, "ROOT_FROZEN");
        }

        try (Server server = start(backup, root)) {
            Api api = server.api();
            List.of(worker, later).forEach(each -> each.api = api);
            assertFrozen(worker, "restored from a backup");
            api.post(plan + "/apply").refused(409, "ROOT_FROZEN");
            // As its timeout would: the old database now believes that checkpoint 2 and its files are garbage.
            worker.decline(pendingInBackup);

            JsonNode result = api.result(api.post("/roots/state/reconcile").expect(202));

            assertThat(result.at("/pipelines").findValues("recovered"))
                    .extracting(JsonNode::toString)
                    .containsExactlyInAnyOrder("[2,3]", "[1]");
            assertThat(worker.jobStatus()).isEqualTo("CANCELED");
            api.post(plan + "/apply").refused(409, "PLAN_VOID");
            worker.awaitSweeps(server);
            server.runChores("fence-state");
            assertThat(Storage.list(root)).isEqualTo(before);
            assertThat(api.get(later.jobUrl()).ok().get("savepoint").asString()).isEqualTo(stopped.location());
            assertThat(later.startJob(Map.of()).at("/restoredFrom/location").asString())
                    .isEqualTo(stopped.location());
            assertThat(worker.startJob(Map.of()).at("/restoredFrom/location")).isEqualTo(newest.get("location"));
            assertThat(api.items(worker.url + "/checkpoints/3/files"))
                    .extracting(file -> file.get("path").asString())
                    .containsExactlyElementsOf(needed);
            assertThat(worker.complete().id()).isEqualTo(5);
            assertPinnedUntilReviewed(worker, needed);
        }
    }

    private static void assertPinnedUntilReviewed(Worker worker, Set<String> recovered) {
        List<String> pins = List.of("reconciled-2", "reconciled-3");
        assertThat(worker.api.items(worker.url + "/holds"))
                .extracting(pin -> pin.get("pin").asString())
                .containsExactlyInAnyOrderElementsOf(pins);
        pins.forEach(pin -> worker.api.delete(worker.url + "/pins/" + pin).ok());
        await("the recovered files to be released like any others")
                .until(() -> Collections.disjoint(worker.stored(), recovered));
    }

    @Test
    @Tag("slow")
    void nodesOfOneDatabaseShareARootAndATwinOfItFreezesBeforeItDeletes() {
        Location root = s3.newBucket();
        Worker worker;
        try (Server one = start(database, root);
                Server two = start(database, root)) {
            worker = Worker.start(one.api(), root, "'retained': 1");
            for (int turn = 0; turn < 10; turn++) {
                worker.api = (turn % 2 == 0 ? one : two).api();
                JsonNode pending = worker.trigger();
                worker.api = (turn % 2 == 0 ? two : one).api();
                worker.complete(pending);
            }
            worker.hasOnly(worker.complete());
            worker.awaitSweeps(one);
            assertThat(one.api().get("/roots/state").ok().get("state").asString())
                    .isEqualTo("ACTIVE");
        }
        TestDatabase twin = database.copy();

        try (Server original = start(database, root);
                Server copy = start(twin, root)) {
            worker.api = copy.api();
            assertFrozen(worker, "a copy of the database is running too");
            worker.api = original.api();
            Set<String> kept = worker.stored();
            JsonNode doomed = worker.trigger();
            String stray = worker.ackOneFile(doomed, "t0");

            copy.api().result(copy.api().post("/roots/state/reconcile").ok());
            worker.decline(doomed);

            await("the original to notice")
                    .until(() -> original.api()
                            .get("/roots/state")
                            .ok()
                            .get("state")
                            .asString()
                            .equals("FROZEN"));
            assertThat(worker.stored()).containsAll(kept).contains(stray);
        }
    }

    @Test
    void eachRootIsJudgedByItself() {
        Location root = s3.newBucket();
        Location careless = s3.newBucket();
        Location readOnly = s3.newBucket();
        Location down = s3.newBucket();
        Location quoteless = s3.newBucket();
        Location neverMatching = s3.newBucket();
        try (S3Fault ignoring = s3.on(Kind.PUT, careless).ignoreConditions();
                S3Fault lostAnswer = s3.on(Kind.PUT, root.resolve("_custody/fence.json"))
                        .times(1)
                        .dropAfter();
                S3Fault quotes = s3.on(Kind.PUT, quoteless).refuseIfMatch("\".*");
                S3Fault refusing = s3.on(Kind.PUT, neverMatching).refuseIfMatch(".*");
                S3Fault outage = s3.on(Kind.GET, down).fail(403);
                Server server = Server.start(List.of(
                        database.settings(),
                        Fixtures.root("state", root, true),
                        Fixtures.root("careless", careless, true),
                        Fixtures.root("quoteless", quoteless, true),
                        Fixtures.root("never", neverMatching, true),
                        Fixtures.root("archive", readOnly, false),
                        Fixtures.root("down", down, true)))) {
            Api api = server.api();
            assertThat(List.of(ignoring.hits(), lostAnswer.hits(), outage.hits(), quotes.hits(), refusing.hits()))
                    .doesNotContain(0L);
            assertThat(api.get("/roots/never").ok().get("reason").asString()).contains("conditional writes");
            Worker onCeph = Worker.start(api, quoteless, "'retained': 1");
            onCeph.complete();
            onCeph.hasOnly(onCeph.complete());
            assertThat(api.get("/roots/careless").ok().get("reason").asString()).contains("conditional writes");
            assertThat(api.outcome(api.post("/roots/careless/reconcile").ok())
                            .at("/error/code")
                            .asString())
                    .isEqualTo("CONDITIONAL_WRITES_UNSUPPORTED");
            assertThat(api.get("/roots/down").ok().get("reason").asString()).contains("AccessDenied");
            api.post("/roots/archive/reconcile").refused(409, "ROOT_READ_ONLY");
            assertThat(Storage.list(readOnly)).isEmpty();
            api.send("GET", "/actuator/health/readiness", null).expect(200);

            Worker worker = Worker.start(api, root, "");
            Worker.Done done = worker.complete();
            assertThat(api.result(api.post("/roots/state/reconcile").ok())
                            .get("reconciled")
                            .asBoolean())
                    .as("a root that is not frozen")
                    .isFalse();
            Storage.remove(root.resolve("_custody/fence.json"));
            assertFrozen(worker, "marker is gone");

            Location manifest =
                    Storage.write(worker.home.resolve("chk-9-00000000/_custody_manifest.json"), "{\"format\": 99}");
            assertThat(api.outcome(api.post("/roots/state/reconcile").ok())
                            .at("/error/detail")
                            .asString())
                    .contains(manifest.toString(), "format is 99");
            assertFrozen(worker, "marker is gone");
            Storage.remove(manifest);
            api.result(api.post("/roots/state/reconcile").ok());
            assertThat(worker.restorePoint()).isEqualTo(done.location());
        }
    }

    /** The runbook's way to make sure of a freeze. It must also work for a database that has never seen the root. */
    @Test
    void anOverwrittenMarkerFreezesAnEmptyDatabaseAndAPauseOutlastsTheReconcile() {
        Location root = Fixtures.s3().newBucket();
        Worker worker;
        Worker.Done done;
        try (Server lost = start(TestDatabase.create(), root)) {
            worker = Worker.start(lost.api(), root, "");
            done = worker.complete();
        }
        Storage.write(root.resolve("_custody/fence.json"), "restored");

        try (Server server = start(TestDatabase.create(), root)) {
            Api api = server.api();
            await("the freeze")
                    .until(() -> api.get("/roots/state").ok().get("state").asString(), "FROZEN"::equals);
            api.post("/roots/state/pause").ok();
            api.result(api.post("/roots/state/reconcile").ok());

            assertThat(api.get("/roots/state").ok().get("state").asString()).isEqualTo("PAUSED");
            assertThat(api.get(worker.url + "/restore-point")
                            .ok()
                            .get("location")
                            .asString())
                    .isEqualTo(done.location());
        }
    }

    private static void assertFrozen(Worker worker, String reason) {
        assertThat(worker.api
                        .get(worker.url + "/restore-point?allowRunning=true")
                        .refused(409, "ROOT_FROZEN"))
                .contains(reason);
        worker.tryStartJob(Map.of("supersede", true)).refused(409, "ROOT_FROZEN");
        worker.api.post(worker.jobUrl() + "/checkpoints").expect(409);
        assertThat(worker.api.get("/roots/state").ok().get("state").asString()).isEqualTo("FROZEN");
    }

    /** The timer is too slow to help: what notices is the start, a restore point, or a deletion. */
    private static Server start(TestDatabase database, Location root) {
        return Server.start(List.of(
                database.settings(),
                Fixtures.root("state", root, true),
                Map.of("custody.cleanup.fence-interval", "1h")));
    }
}
