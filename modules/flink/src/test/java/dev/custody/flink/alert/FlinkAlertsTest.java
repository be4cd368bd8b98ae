package dev.custody.flink.alert;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.flink.MockJob;
import dev.custody.flink.SmallMetadata;
import dev.custody.flink.Watched;
import dev.custody.storage.Location;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class FlinkAlertsTest {

    private static final String WRONG_START = "FLINK_WRONG_START";

    @RegisterExtension
    final Watched flink = new Watched();

    private final Server server = Server.shared();
    private final String pipeline = flink.pipeline.substring("/pipelines/".length());
    private final String deployment = pipeline.substring(0, pipeline.lastIndexOf('.'));

    @Test
    void aFirstJobItsRecoveryAndARightRestoreRaiseNothing() {
        MockJob first = flink.running();
        first.recover();
        flink.look();
        assertThat(server.alertsOf(pipeline)).isEmpty();

        Location savepoint = stop(first, SmallMetadata.STOP);
        flink.submit(flink.job().restoring(savepoint, 2));
        assertThat(server.alertsOf(pipeline)).isEmpty();
    }

    @Test
    void anEmptyStartNamesTheRestorePointAndStaysDismissed() {
        Location savepoint = stop(flink.running(), SmallMetadata.STOP);
        MockJob next = flink.running();

        await("the alert").until(() -> server.alertsOf(pipeline).containsKey(WRONG_START));
        assertThat(server.alertsOf(pipeline).get(WRONG_START)).contains(next.id, "empty", savepoint.toString());
        String id =
                flink.api.items("/alerts?subject=" + pipeline).get(0).get("id").asString();
        flink.api.post("/alerts/" + id + "/dismiss").ok();
        assertThat(server.alertsOf(pipeline)).isEmpty();
    }

    @Test
    void aStartFromAnOlderSavepointNamesBoth() {
        MockJob first = flink.running();
        Location older = first.savepoint(flink.savepoints);
        Location last = first.checkpoint();
        flink.cancel(first);
        flink.look();
        flink.submit(flink.job().restoring(older, 2));

        assertThat(server.alertsOf(pipeline).get(WRONG_START)).contains(older.toString(), last.toString());
    }

    @Test
    void aStartFromALaterSavepointOrACopyOfTheRestorePointIsRight() {
        MockJob first = flink.running();
        Location later = first.savepoint(flink.savepoints);
        flink.cancel(first);
        flink.look();
        MockJob second = flink.submit(flink.job().restoring(later, 2));
        assertThat(server.alertsOf(pipeline)).isEmpty();

        second.checkpoint();
        flink.cancel(second);
        flink.look();
        flink.submit(flink.job().restoring(flink.savepoints.resolve("copy"), 3));
        assertThat(server.alertsOf(pipeline)).isEmpty();
    }

    @Test
    void aDrainedJobIsNotMeantToBeResumed() {
        stop(flink.running(), SmallMetadata.DRAINED);
        flink.running();

        await("no alert")
                .during(Duration.ofSeconds(3))
                .until(() -> server.alertsOf(pipeline).isEmpty());
    }

    @Test
    void aClusterIsSuspendedOnlyIfItGoesAfterAProvenStop() {
        MockJob job = flink.running();
        goAway();
        assertThat(server.alertsOf(deployment)).containsOnlyKeys("FLINK_CLUSTER_UNREACHABLE");

        flink.cluster.dead = false;
        stop(job, SmallMetadata.STOP);
        goAway();
        assertThat(flink.api
                        .get("/flink/deployments/" + deployment + "/cluster")
                        .ok()
                        .get("state")
                        .asString())
                .isEqualTo("SUSPENDED");
        assertThat(server.alertsOf(deployment)).isEmpty();
    }

    @Test
    void aBrokenCheckpointIsAnAlertUntilAScanFindsItWhole() {
        MockJob job = flink.job();
        Location lost = job.directory.resolve("shared/lost");
        job.checkpointNeeding(lost);
        flink.submit(job);
        Storage.remove(lost);
        scan();
        assertThat(server.alertsOf(deployment).get("FLINK_CHECKPOINTS_BROKEN")).contains(job.id);

        job.checkpoint();
        scan();
        assertThat(server.alertsOf(deployment)).isEmpty();
    }

    @Test
    void aCheckpointThatFlinkDoesNotFinishIsAnAlert() {
        MockJob job = flink.running();
        job.beginStop();
        flink.stopPolling();
        flink.look();
        assertThat(server.alertsOf(pipeline)).isEmpty();

        server.jdbc()
                .sql("update flink_runs set active_until = now() + interval '6 minutes' where job_id = ?::uuid")
                .param(flink.record(job).get("id").asString())
                .update();
        assertThat(server.alertsOf(pipeline).get("FLINK_CHECKPOINT_STUCK")).contains(job.id, "pending for over 5m");
    }

    @Test
    void aFailedStopIsAnAlertForAsLongAsItsJobRuns() {
        MockJob job = flink.running();
        JsonNode stop = flink.stop();
        flink.cluster.fail(flink.cluster.awaitStop(), "the disk is full");
        flink.api.outcome(stop);
        assertThat(server.alertsOf(pipeline).get("STOP_FAILED")).contains("the disk is full");

        flink.cancel(job);
        flink.look();
        assertThat(server.alertsOf(pipeline)).isEmpty();
    }

    @Test
    @Tag("slow")
    void aStopAndAnEndThatStayUnprovenAreAlertsUntilTheProofComes() {
        MockJob job = flink.running();
        JsonNode stop = flink.stop();
        String operation = stop.get("id").asString();
        flink.cluster.finish(flink.cluster.awaitStop());
        server.jdbc()
                .sql("update operations set started_at = started_at - interval '2 minutes' where id = ?::uuid")
                .param(operation)
                .update();

        Map<String, String> alerts = await("the time for a proof to pass")
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> server.alertsOf(pipeline), raised -> raised.containsKey("END_UNCONFIRMED"));
        assertThat(alerts).containsOnlyKeys("STOP_UNCONFIRMED", "END_UNCONFIRMED");
        assertThat(alerts.get("STOP_UNCONFIRMED")).contains(operation);

        job.cleanUp();
        flink.api.result(stop);
        assertThat(server.alertsOf(pipeline)).isEmpty();
    }

    private void scan() {
        flink.api.result(
                flink.api.post("/flink/deployments/" + deployment + "/scans").expect(202));
    }

    private void goAway() {
        flink.cluster.dead = true;
        flink.look();
        flink.look();
    }

    private Location stop(MockJob job, SmallMetadata kind) {
        Location savepoint = job.writeSavepoint(flink.savepoints, kind);
        job.report(savepoint, "SYNC_SAVEPOINT");
        job.end("FINISHED");
        flink.storeResult(job, "SUCCEEDED");
        flink.look();
        return savepoint;
    }
}
