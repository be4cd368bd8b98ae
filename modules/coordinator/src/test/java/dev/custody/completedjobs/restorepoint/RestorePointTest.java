package dev.custody.completedjobs.restorepoint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.s3.S3Gate;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.Worker;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class RestorePointTest {

    private final Api api = Server.shared().api();
    private final Worker worker = Worker.start("'retained': 2");

    @Test
    void aRollbackIsRespectedThroughJobsThatCompleteNothing() {
        Worker.Done good = worker.complete();
        worker.complete();
        api.get(worker.url + "/restore-point").refused(409, "JOB_RUNNING");

        worker.restoreFrom(good.location());
        worker.startJob(Map.of("supersede", true));
        worker.endJob();

        JsonNode point = api.get(worker.url + "/restore-point").ok();
        assertThat(point.get("location").asString()).isEqualTo(good.location());
        assertThat(point.get("why").asString()).contains(worker.jobId(), "completed no checkpoint");
        worker.startJob(Map.of());
        assertThat(worker.trigger().get("base").asLong()).isEqualTo(good.id());
    }

    @Test
    void aJobThatComesAndGoesDuringTheVerificationMovesTheAnswer() {
        Worker onS3 = Worker.start(api, Server.S3, "'retained': 2");
        Location first = Location.parse(onS3.complete().location());
        onS3.endJob();
        onS3.awaitSweeps(Server.shared());

        CompletableFuture<Api.Answer> answer;
        Worker.Done later;
        try (S3Gate listing = Fixtures.s3().on(Kind.LIST, first).times(1).gateAfter()) {
            answer = CompletableFuture.supplyAsync(() -> api.get(onS3.url + "/restore-point"));
            listing.awaitArrival();
            onS3.startJob(Map.of());
            later = onS3.complete();
            onS3.endJob();
        }

        assertThat(answer.join().ok().get("location").asString()).isEqualTo(later.location());
    }

    @Test
    void startingFromNothingForgetsTheRestorePoint() {
        worker.complete();

        worker.startJob(Map.of("supersede", true, "restore", "none"));

        api.get(worker.url + "/restore-point?allowRunning=true").refused(404, "NO_RESTORE_POINT");
        assertThat(worker.startJob(Map.of("supersede", true))
                        .get("restoredFrom")
                        .isNull())
                .isTrue();
    }

    @Test
    void aBrokenRestorePointIsAnErrorAndNeverAnOlderOne() {
        Worker.Done older = worker.complete();
        Location lost = worker.home.resolve(worker.complete().paths().iterator().next());
        Storage.remove(lost);

        assertThat(api.get(worker.url + "/restore-point?allowRunning=true").refused(409, "RESTORE_POINT_BROKEN"))
                .contains(lost.toString());
        worker.tryStartJob(Map.of("supersede", true)).refused(409, "RESTORE_POINT_BROKEN");

        assertThat(worker.jobStatus()).isEqualTo("RUNNING");
        assertThat(worker.restoreFrom(older.location())
                        .at("/restoredFrom/checkpoint")
                        .asLong())
                .isEqualTo(older.id());
    }

    @Test
    void aLossThatARefusedRequestFindsIsRemembered() {
        Storage.remove(worker.home.resolve(worker.complete().paths().iterator().next()));

        api.with("Idempotency-Key", "k").post(worker.url + "/holds").refused(409, "RESTORE_POINT_BROKEN");

        assertThat(worker.trigger().get("base").isNull()).isTrue();
    }

    @Test
    void anotherPipelinesCheckpointIsHeldUntilItIsNoLongerTheRestorePoint() {
        Worker.Done source = worker.complete();
        Worker fork = Worker.start("");
        assertThat(fork.restoreFrom(source.location())
                        .at("/restoredFrom/pipeline")
                        .asString())
                .isEqualTo(worker.name);
        fork.endJob();
        Worker.Done second = worker.complete();
        Worker.Done third = worker.complete();
        worker.hasOnly(source, second, third);
        api.delete("/holds/" + api.items(worker.url + "/holds").get(0).get("id").asString())
                .refused(409, "HOLD_IN_USE");
        assertThat(fork.startJob(Map.of()).at("/restoredFrom/location").asString())
                .isEqualTo(source.location());

        assertThat(fork.complete().checkpoint().get("base").isNull()).isTrue();

        worker.hasOnly(second, third);
    }

    @Test
    void aSavepointCanBeMovedAndRestoredByItsManifest() {
        Location original = Location.parse(worker.savepoint().location());
        Location moved = Server.READ_ONLY.resolve(Fixtures.unique("release"));
        Storage.list(original)
                .forEach(file -> Storage.write(moved.resolve(original.relativize(file)), Storage.read(file)));
        Worker other = Worker.start("'retained': 1");

        JsonNode from = other.restoreFrom(moved.toString()).get("restoredFrom");

        assertThat(api.items(other.url + "/checkpoints/" + from.get("checkpoint") + "/files?limit=1"))
                .extracting(file -> file.get("location").asString())
                .containsExactly(moved + "/t0/1.sst", moved + "/t1/1.sst");
        other.hasOnly(other.complete());
        assertThat(Storage.list(moved)).hasSize(3);
    }

    @Test
    void aLocationThatIsNoSavepointIsRefusedWithItsCause() {
        Location damaged = Server.READ_ONLY.resolve(Fixtures.unique("damaged"));
        Function<Object, Api.Answer> restore = location ->
                worker.tryStartJob(Map.of("supersede", true, "restore", Map.of("location", location.toString())));

        restore.apply(damaged).refused(404, "UNKNOWN_CHECKPOINT");
        restore.apply("/etc").refused(409, "LOCATION_NOT_ALLOWED");
        for (String content : List.of("", "null", "[]", "{\"format\": 1", "{\"format\": 2}", "{\"format\": 1}")) {
            Storage.write(damaged.resolve("_custody_manifest.json"), content);
            restore.apply(damaged).refused(409, "MANIFEST_UNREADABLE");
        }
        assertThat(worker.jobStatus()).isEqualTo("RUNNING");
    }
}
