package dev.custody.flink.restorepoint;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.flink.MockCluster;
import dev.custody.flink.MockJob;
import dev.custody.flink.SmallMetadata;
import dev.custody.flink.Watched;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlinkRestorePointsTest {

    @RegisterExtension
    final Watched flink = new Watched();

    private final Api api = flink.api;
    private final MockCluster cluster = flink.cluster;

    @Test
    void aDeadClusterProvesNothingAndARecoveredOneWithoutTheJobDoes() {
        MockJob job = flink.running();
        cluster.dead = true;
        Location unreported = job.checkpoint();
        job.writeSavepoint(flink.savepoints, SmallMetadata.SAVEPOINT);

        flink.askRestorePoint().refused(409, "END_UNCONFIRMED");
        assertThat(flink.read("/jobs/" + job.id + "/status").ok().get("status").asString())
                .isEqualTo("RECONCILING");

        cluster.jobs.clear();
        cluster.restart();
        awaitProof(job);
        assertThat(flink.restorePoint()).isEqualTo(unreported);
        assertThat(flink.record(job).at("/failure/reason").asString()).isEqualTo("LOST");

        Storage.list(unreported).stream()
                .filter(file -> !file.name().equals("_metadata"))
                .forEach(Storage::remove);
        assertThat(flink.askRestorePoint().refused(409, "RESTORE_POINT_BROKEN")).contains("absent");
    }

    @Test
    void absenceFromAnotherClusterProvesNothing() {
        MockJob job = flink.running();
        MockJob unwatched = flink.job();
        unwatched.checkpoint();
        try (MockCluster other = new MockCluster()) {
            flink.configure(Map.of("url", other.url())).ok();
            flink.look();
            assign(unwatched, "other").ok();
            awaitProof(unwatched);

            flink.askRestorePoint().refused(409, "END_UNCONFIRMED");
            assertThat(flink.record(job).get("status").asString()).isEqualTo("RUNNING");
        }
    }

    @Test
    void aCancelledJobIsProvenByARestartedJobManagerOrByOneThatCannotRecover() {
        MockJob first = flink.running();
        first.end("CANCELED");
        Storage.write(flink.results.resolve(first.id + "_DIRTY.json"), "");
        flink.askRestorePoint().refused(409, "END_UNCONFIRMED");
        first.becomeRemnant();
        awaitProof(first);
        assertThat(flink.read("/jobs/overview").ok().at("/jobs/0/name").asString())
                .isEqualTo("orders");

        cluster.highlyAvailable = false;
        MockJob second = flink.running();
        second.end("CANCELED");
        awaitProof(second);
    }

    @Test
    void aJobWithoutCheckpointsGivesWhatItRestoredFromAndNotAnOlderJobsHigherId() {
        MockJob first = flink.running();
        Location savepoint = first.writeSavepoint(flink.savepoints, SmallMetadata.SAVEPOINT);
        first.checkpoint();
        flink.cancel(first);
        MockJob second = flink.submit(flink.job().restoring(savepoint, 2));
        flink.cancel(second);

        assertThat(flink.record(second).at("/restoredFrom/location").asString()).isEqualTo(savepoint.toString());
        assertThat(flink.restorePoint()).isEqualTo(savepoint);
    }

    @Test
    void aStopByOthersIsFoundInTheSavepointDirectory() {
        MockJob job = flink.running();
        cluster.dead = true;
        Location savepoint = job.writeSavepoint(flink.savepoints.resolve("by-the-operator"), SmallMetadata.STOP);
        job.cleanUp();

        assertThat(flink.restorePoint()).isEqualTo(savepoint);
    }

    @Test
    void aLaterStopByAJobThatWasNeverSeenIsNotPassedOver() {
        MockJob seen = flink.running();
        MockJob neighbour = new MockJob(MockJob.randomId(), "other", flink.checkpoints);
        neighbour.checkpoint();
        flink.submit(neighbour);
        flink.cancel(seen);
        Location last = flink.restorePoint();
        neighbour.writeSavepoint(flink.savepoints, SmallMetadata.STOP);
        assertThat(flink.restorePoint()).isEqualTo(last);

        Location unseen = flink.job().writeSavepoint(flink.savepoints, SmallMetadata.STOP);

        assertThat(flink.askRestorePoint().refused(409, "RESTORE_POINT_AMBIGUOUS"))
                .contains(unseen.toString());
    }

    @Test
    void aJobThatWentOutOfSightIsNotTakenToHaveHadNoCheckpoint() {
        Location source = flink.job().writeSavepoint(flink.savepoints, SmallMetadata.SAVEPOINT);
        MockJob tidy = flink.job().restoring(source, 1);
        tidy.retainsCheckpoints = false;
        flink.submit(tidy);
        cluster.dead = true;
        flink.vouch(tidy).ok();
        assertThat(flink.askRestorePoint().refused(409, "RESTORE_POINT_AMBIGUOUS"))
                .contains("does not retain");

        cluster.jobs.clear();
        cluster.restart();
        MockJob nested = new MockJob(MockJob.randomId(), "orders", flink.checkpoints.resolve("orders"));
        flink.submit(nested.restoring(source, 1));
        cluster.dead = true;
        Location unreported = nested.checkpoint();
        flink.vouch(nested).ok();
        assertThat(flink.restorePoint()).isEqualTo(unreported);
    }

    @Test
    void aRedeployUnderAFixedIdThatClaimsAnotherSavepointIsAnotherRun() {
        MockJob origin = flink.job();
        Location bad = origin.writeSavepoint(flink.savepoints, SmallMetadata.SAVEPOINT);
        Location good = origin.writeSavepoint(flink.savepoints, SmallMetadata.SAVEPOINT);
        MockJob first = flink.submit(flink.job().claiming(bad, 1));

        flink.cancel(flink.submit(new MockJob(first.id, "orders", flink.checkpoints).claiming(good, 2)));

        assertThat(flink.restorePoint()).isEqualTo(good);
    }

    @Test
    void aSavepointIsNotAttributedByDigitsThatManyJobsShare() {
        MockJob job = new MockJob("000000" + MockJob.randomId().substring(6), "orders", flink.checkpoints);
        job.checkpoint();
        flink.submit(job);
        cluster.dead = true;
        Location savepoint = job.writeSavepoint(flink.savepoints, SmallMetadata.STOP);
        flink.vouch(job).ok();

        assertThat(flink.askRestorePoint().refused(409, "RESTORE_POINT_AMBIGUOUS"))
                .contains(savepoint.toString());
    }

    @Test
    void aFinishedJobWhoseSavepointIsOutOfSightHasNoOlderRestorePoint() {
        MockJob job = flink.running();
        cluster.dead = true;
        flink.storeResult(job, "SUCCEEDED");

        assertThat(flink.askRestorePoint().refused(409, "RESTORE_POINT_BROKEN")).contains("no stop savepoint");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "cluster/applications/app/jobs/"})
    void anArchiveTellsOfAJobButDoesNotProveItsEnd(String layout) {
        cluster.dead = true;
        MockJob job = flink.job();
        job.checkpoint();
        Location savepoint = job.writeSavepoint(flink.registered.home.resolve("elsewhere"), SmallMetadata.STOP);
        job.report(savepoint, "SYNC_SAVEPOINT");
        job.end("FINISHED");
        Location archive = flink.archive.resolve(layout + job.id);
        Storage.write(archive, job.archive().substring(0, 200));
        flink.look();
        api.get(flink.pipeline).expect(404);

        Storage.write(archive, job.archive());
        flink.look();

        flink.askRestorePoint().refused(409, "END_UNCONFIRMED");
        flink.vouch(job).ok();
        assertThat(flink.restorePoint()).isEqualTo(savepoint);
    }

    @Test
    void overlappingJobsAndStrangersAreAmbiguousUntilTheyAreAssigned() {
        MockJob first = flink.running();
        MockJob second = flink.running();
        Location own = first.checkpoint();
        flink.cancel(first);
        flink.cancel(second);
        flink.askRestorePoint().refused(409, "RESTORE_POINT_AMBIGUOUS");
        assign(second, "copy").ok();
        assertThat(api.items("/pipelines/" + flink.registered.name + ".copy/checkpoints"))
                .hasSize(1);
        assertThat(flink.restorePoint()).isEqualTo(own);

        MockJob stranger = flink.job();
        Location newer = stranger.checkpoint();
        assertThat(flink.askRestorePoint().refused(409, "RESTORE_POINT_AMBIGUOUS"))
                .contains(stranger.id);
        assign(stranger, "orders").ok();
        awaitProof(stranger);
        assertThat(flink.restorePoint()).isEqualTo(newer);
        assign(flink.job(), "orders").refused(404, "UNKNOWN_JOB");
    }

    @Test
    void aSecondJobUnderAFixedIdIsAnotherRunWhoseLowerIdsAreNewer() {
        MockJob first = flink.running();
        first.checkpoint();
        first.checkpoint();
        flink.look();
        MockJob second = new MockJob(first.id, "orders", flink.checkpoints);
        Location newest = second.checkpoint();
        flink.submit(second);
        flink.cancel(second);

        assertThat(api.items("/jobs?externalId=" + first.id)).hasSize(2);
        assertThat(flink.restorePoint()).isEqualTo(newest);
    }

    @Test
    void expiryForgetsOldJobsButNotTheOneWithTheRestorePoint() {
        MockJob first = flink.running();
        flink.cancel(first);
        MockJob second = flink.job();
        Location last = second.checkpoint();
        flink.cancel(flink.submit(second));
        flink.stopPolling();
        cluster.dead = true;
        flink.look();

        Server.shared()
                .jdbc()
                .sql("update jobs set ended_at = now() - interval '100 days' where external_id in (:ids)")
                .param("ids", List.of(first.id, second.id))
                .update();
        Server.shared().runChores("expire-history");
        assertThat(api.items("/jobs?externalId=" + first.id)).isEmpty();

        cluster.restart();
        assertThat(flink.restorePoint()).isEqualTo(last);
        assertThat(api.items("/jobs?externalId=" + first.id)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "orders/"})
    void aResultIsFoundInTheOperatorsRandomFolder(String above) {
        MockJob job = flink.running();
        cluster.dead = true;
        Location last = job.checkpoint();
        flink.askRestorePoint().refused(409, "END_UNCONFIRMED");

        Watched.storeResult(flink.results.resolve(above + UUID.randomUUID()), job, "CANCELED");

        assertThat(flink.restorePoint()).isEqualTo(last);
    }

    @Test
    void aStopThatWasSeenToBeginIsNotPassedOverForTheCheckpointBeforeIt() {
        MockJob job = flink.running();
        job.beginStop();
        flink.look();
        cluster.dead = true;
        job.writeSavepoint(flink.registered.home.resolve("elsewhere"), SmallMetadata.STOP);
        flink.vouch(job).ok();

        assertThat(flink.refusal(job, "RESTORE_POINT_AMBIGUOUS")).contains("being stopped");
    }

    @Test
    void aRollbackUnderTheSameIdLeavesTheAbandonedCheckpointsBehind() {
        MockJob abandoned = flink.job();
        Location good = abandoned.checkpoint();
        flink.submit(abandoned);
        // The abandoned run's next checkpoint, which no poll sees.
        new MockJob(abandoned.id, "orders", flink.checkpoints)
                .restoring(good, 1)
                .checkpoint();

        flink.cancel(flink.submit(new MockJob(abandoned.id, "orders", flink.checkpoints).claiming(good, 1)));

        assertThat(flink.restorePoint()).isEqualTo(good);
    }

    private Api.Answer assign(MockJob job, String name) {
        return api.put(
                flink.registered.url + "/jobs/" + job.id, Map.of("pipeline", flink.registered.name + "." + name));
    }

    private void awaitProof(MockJob job) {
        await("the end to be proven")
                .until(
                        () -> {
                            flink.look();
                            return flink.record(job).path("endReason").asString("");
                        },
                        reason -> reason.contains("certain"));
    }
}
