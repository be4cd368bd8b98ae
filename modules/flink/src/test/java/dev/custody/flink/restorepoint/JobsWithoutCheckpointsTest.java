package dev.custody.flink.restorepoint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.flink.MockCluster;
import dev.custody.flink.MockJob;
import dev.custody.flink.SmallMetadata;
import dev.custody.flink.Watched;
import dev.custody.storage.Location;
import dev.custody.testkit.server.Storage;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Jobs whose last state is an ordinary savepoint, or what they restored from. */
class JobsWithoutCheckpointsTest {

    @RegisterExtension
    final Watched flink = new Watched();

    private final MockCluster cluster = flink.cluster;
    private final Location unwatched = flink.registered.home.resolve("elsewhere");

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aJobThatIsCancelledAfterASavepointRestartsFromIt(boolean restored) {
        MockJob job = flink.submit((restored ? restoredJob() : flink.job()).withoutPeriodicCheckpoints());
        job.savepoint(flink.savepoints);
        Location last = job.savepoint(unwatched);
        flink.cancel(job);

        JsonNode point = flink.askRestorePoint().ok();

        assertThat(Watched.locationOf(point)).isEqualTo(last);
        assertThat(point.get("why").asString()).contains("no later checkpoint");
        flink.api
                .delete(flink.pipeline + "/savepoints/" + point.get("checkpoint"))
                .refused(409, "SAVEPOINT_IN_USE");
        cluster.dead = true;
        assertThat(flink.readCheckpoints(job)
                        .ok()
                        .at("/latest/savepoint/external_path")
                        .asString())
                .endsWith(last.name());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSavepointInAStoreThatCustodyDoesNotKnowIsNotPassedOver(boolean restored) {
        MockJob job = flink.submit((restored ? restoredJob() : flink.job()).withoutPeriodicCheckpoints());
        String savepoint = job.savepointOnOss("SAVEPOINT");
        flink.cancel(job);

        assertThat(flink.refusal(job, "RESTORE_POINT_BROKEN")).contains(savepoint);
    }

    @Test
    void onlyAStopInSuchAStoreOutranksARetainedCheckpoint() {
        MockJob cancelled = flink.running();
        Location checkpoint = cancelled.checkpoint();
        cancelled.savepointOnOss("SAVEPOINT");
        flink.cancel(cancelled);
        assertThat(flink.restorePoint()).isEqualTo(checkpoint);

        MockJob stopped = flink.running();
        String savepoint = stopped.savepointOnOss("SYNC_SAVEPOINT");
        flink.look();
        cluster.dead = true;
        flink.vouch(stopped).ok();

        assertThat(flink.refusal(stopped, "RESTORE_POINT_BROKEN")).contains(savepoint);
    }

    @Test
    void aSavepointThatFlinksCacheStillHidesIsWaitedFor() {
        MockJob job = flink.submit(restoredJob().withoutPeriodicCheckpoints());
        Optional<String> cached = job.answer("/checkpoints").map(JsonNode::toString);
        cluster.playback = path -> path.endsWith("/checkpoints")
                ? cached
                : Optional.of("{\"refresh-interval\": 3000}").filter(config -> path.equals("/config"));
        Location savepoint = job.savepoint(unwatched);
        flink.cancel(job);
        AtomicInteger listings = new AtomicInteger();
        cluster.onListing = () -> {
            if (listings.incrementAndGet() == 4) {
                cluster.playback = path -> Optional.empty();
            }
        };

        assertThat(flink.restorePoint()).isEqualTo(savepoint);
    }

    @Test
    void aCancelWithASavepointThatNoPollSawIsFoundInTheSavepointDirectory() {
        MockJob job = flink.submit(restoredJob().withoutPeriodicCheckpoints());
        cluster.dead = true;
        Location savepoint = job.savepoint(flink.savepoints);
        flink.storeResult(job, "CANCELED");

        assertThat(flink.restorePoint()).isEqualTo(savepoint);
    }

    @Test
    void aCancelOutOfSightMayHaveComeWithASavepoint() {
        MockJob job = flink.submit(restoredJob().withoutPeriodicCheckpoints());
        Location older = job.savepoint(flink.savepoints);
        flink.look();
        cluster.dead = true;
        job.savepoint(unwatched);
        flink.storeResult(job, "CANCELED");

        assertThat(flink.refusal(job, "RESTORE_POINT_AMBIGUOUS")).contains(older.toString());
    }

    @Test
    void aCancelOutOfSightBeforeTheFirstCheckpointMayHaveComeWithASavepoint() {
        MockJob job = flink.submit(restoredJob());
        cluster.dead = true;
        job.savepoint(unwatched);
        flink.storeResult(job, "CANCELED");

        assertThat(flink.refusal(job, "RESTORE_POINT_AMBIGUOUS")).contains("out of sight");
    }

    @Test
    void aSavepointStandsInForTheCheckpointThatACancelDeleted() {
        MockJob job = flink.running();
        Location savepoint = job.savepoint(flink.savepoints);
        job.cleanUp();
        flink.cancel(job);

        assertThat(flink.restorePoint()).isEqualTo(savepoint);
    }

    @Test
    void aJobThatStartedOverAfterItsOnlySavepointIsLeftToAPerson() {
        Location source = flink.job().writeSavepoint(flink.savepoints, SmallMetadata.SAVEPOINT);
        MockJob job = flink.submit(flink.job().restoring(source, 1).withoutPeriodicCheckpoints());
        Location savepoint = job.savepoint(flink.savepoints);
        flink.cancel(job.restoring(source, 1));

        assertThat(flink.refusal(job, "RESTORE_POINT_AMBIGUOUS")).contains(savepoint.toString());
    }

    @Test
    void aVouchDoesNotShowThatAJobNeverGotPastItsSource() {
        MockJob job = flink.submit(restoredJob());
        flink.stopPolling();
        cluster.dead = true;
        job.checkpoint();
        job.writeSavepoint(unwatched, SmallMetadata.STOP);
        job.cleanUp();
        flink.api.get(flink.pipeline + "/restore-point?allowRunning=true").refused(409, "END_UNCONFIRMED");
        flink.vouch(job).ok();

        assertThat(flink.refusal(job, "RESTORE_POINT_AMBIGUOUS")).contains("out of sight", "does not watch");
    }

    @Test
    void aStopOutOfSightIsNotReplayedAsItsSource() {
        MockJob job = flink.submit(restoredJob());
        cluster.dead = true;
        flink.storeResult(job, "SUCCEEDED");

        flink.refusal(job, "RESTORE_POINT_BROKEN");
    }

    @Test
    void aJobThatFailedBeforeItsFirstCheckpointRestartsFromItsSource() {
        MockJob job = flink.submit(restoredJob());
        cluster.dead = true;
        flink.storeResult(job, "FAILED");

        assertThat(flink.restorePoint())
                .isEqualTo(Watched.locationOf(flink.record(job).get("restoredFrom")));
    }

    @Test
    void anArchiveShowsThatAJobTookNoSavepoint() {
        MockJob job = flink.submit(flink.job().withoutPeriodicCheckpoints());
        flink.stopPolling();
        cluster.dead = true;
        job.end("CANCELED");
        Storage.write(flink.archive.resolve(job.id), job.archive());
        flink.vouch(job).ok();

        flink.askRestorePoint().refused(404, "NO_RESTORE_POINT");
    }

    @Test
    void aLaterSavepointOfAJobThatWasNeverSeenIsNotPassedOver() {
        flink.cancel(flink.running());
        Location unseen = flink.job().savepoint(flink.savepoints);

        assertThat(flink.askRestorePoint().refused(409, "RESTORE_POINT_AMBIGUOUS"))
                .contains(unseen.toString());
    }

    private MockJob restoredJob() {
        return flink.job().restoring(flink.job().writeSavepoint(flink.savepoints, SmallMetadata.SAVEPOINT), 1);
    }
}
