package dev.custody.flink.kubernetes;

import static dev.custody.flink.Registered.blockers;
import static dev.custody.flink.Registered.orphans;
import static dev.custody.flink.Watched.locationOf;
import static dev.custody.flink.kubernetes.Kube.RUTHLESS;
import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.flink.FlinkScanRequest;
import dev.custody.flink.FlinkScans;
import dev.custody.flink.MockJob;
import dev.custody.flink.SmallMetadata;
import dev.custody.flink.Watched;
import dev.custody.flink.kubernetes.Kube.Resource;
import dev.custody.platform.Caller;
import dev.custody.platform.Limits;
import dev.custody.storage.Location;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Storage;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A resource in the namespace {@code lab} names the directories and jobs of the team in {@code shop}, as a copied manifest would. */
class OtherTeamsTest extends OnKubernetes {
    private final Resource shop = kube.cluster("shop", Fixtures.unique("orders"));
    private final Resource lab = kube.cluster("lab", Fixtures.unique("copy"));

    @Test
    void inASharedDirectoryEachCleansOnlyTheJobsThatItAloneRan() {
        shop.deploy(checkpoints, savepoints);
        lab.deploy(checkpoints, savepoints);
        MockJob theirs = littered();
        MockJob own = littered();
        MockJob nobodys = littered();
        shop.reportEnded(theirs);
        lab.reportEnded(theirs);
        lab.reportEnded(own);

        JsonNode plan = kube.scan(lab.deployment, retiring(theirs, own, nobodys));
        kube.apply(plan);

        assertThat(blockers(plan)).containsExactly("JOB_NOT_OWN", "JOB_NOT_OWN");
        assertThat(Storage.list(own.directory)).isEmpty();
        assertThat(Storage.list(theirs.directory)).hasSize(3);
        assertThat(Storage.list(nobodys.directory)).hasSize(3);
    }

    @Test
    void aReportedEndProvesNothingInAnotherDeploymentsDirectoryUnderAScheduleEither() {
        register("by-hand", Map.of("directories", List.of(checkpoints.toString())));
        lab.deploy(checkpoints, savepoints);
        MockJob theirs = littered();
        lab.reportEnded(theirs);

        assertThat(orphans(kube.scan("by-hand", "{'minAge': '0s'}"))).isZero();
        api.put("/schedules/fleet", """
                        {'action': 'FLINK_SCAN', 'target': 'lab_*', 'cron': '0 0 1 1 *',
                         'parameters': {'minAge': '0s', 'idleFor': '1ms', 'retireAfter': '1ms', 'autoApply': {'maxFiles': 100, 'maxShare': 1}}}
                        """).ok();
        backdate("update schedules set next_at = now()");
        api.result(await("the turn")
                .until(() -> api.items("/operations?type=FLINK_SCAN&subject=" + lab.deployment), all -> !all.isEmpty())
                .get(0));
        api.delete("/schedules/fleet").ok();

        assertThat(orphans(api.items("/cleanup/plans?subject=" + lab.deployment).get(0)))
                .isZero();
        assertThat(Storage.list(theirs.directory)).hasSize(3);
    }

    @Test
    void aNeighbourThatIsNotSelectedKeepsItsJob() {
        lab.deploy(checkpoints, savepoints);
        MockJob theirs = littered();
        shop.createUnselected("{}").status("{'jobStatus': {'jobId': '%s'}}", theirs.id);
        lab.reportEnded(theirs);

        assertThat(orphans(kube.scan(lab.deployment, retiring(theirs)))).isZero();
    }

    @Test
    void filesFromBeforeTheResourceAreNotItsOwnUntilAnAdminSaysSo() {
        MockJob strangers = aged(littered());
        lab.deploy(checkpoints, savepoints).reportEnded(strangers);

        assertThat(kube.scan(lab.deployment, retiring(strangers))
                        .at("/details/blockers")
                        .toString())
                .contains("from before the resource named this directory");

        register(lab.deployment, Map.of("directories", List.of(checkpoints.toString())));
        assertThat(orphans(kube.scan(lab.deployment, retiring(strangers)))).isEqualTo(3);
    }

    @Test
    void anOldResourceGainsNothingByNamingADirectoryLater() {
        lab.deploy(home.resolve("own"), savepoints);
        backdate("update flink_resources set created_at = created_at - interval '9 days'");
        backdate("update flink_deployments set created_at = created_at - interval '9 days'");
        MockJob strangers = aged(littered());

        lab.deploy(checkpoints, savepoints).reportEnded(strangers);

        assertThat(orphans(kube.scan(lab.deployment, retiring(strangers)))).isZero();
    }

    @Test
    void aSavepointThatItOnlyReportedCannotBeDisposedOf() {
        Location theirs = job().writeSavepoint(savepoints, SmallMetadata.SAVEPOINT);
        MockJob own = job();
        own.adopt(theirs);
        own.checkpoint();
        lab.deploy(checkpoints, savepoints).report(own);
        String listed = "/pipelines/" + lab.deployment + ".orders/savepoints";

        JsonNode refusal =
                api.delete(listed + "/" + api.items(listed).get(0).get("id")).expect(409);

        assertThat(refusal.get("detail").asString()).contains("Custody did not take it");
        assertThat(Storage.list(theirs)).hasSize(2);
    }

    @Test
    void theExpiryOfItsJobsChangesNothingAboutWhichSavepointsItCanDisposeOf() {
        Location theirs = job().writeSavepoint(savepoints, SmallMetadata.SAVEPOINT);
        MockJob reporter = job();
        reporter.adopt(theirs);
        reporter.checkpoint();
        lab.deploy(checkpoints, savepoints).reportEnded(reporter);
        String listed = "/pipelines/" + lab.deployment + ".orders/savepoints";
        JsonNode reported = api.items(listed).get(0);
        MockJob writer = lab.report(checkpointed());
        JsonNode taken = savepointOf(lab);
        writer.checkpoint();
        lab.reportEnded(writer);
        lab.report(checkpointed());

        backdate("update jobs set ended_at = now() - interval '100 days' where ended_at is not null");
        kube.server.runChores("expire-history");

        assertThat(api.items("/jobs?externalId=" + reporter.id)).isEmpty();
        assertThat(api.delete(listed + "/" + reported.get("id"))
                        .expect(409)
                        .get("detail")
                        .asString())
                .contains("Custody did not take it");
        api.result(dispose(lab, taken).expect(202));
        assertThat(Storage.list(locationOf(taken))).isEmpty();
    }

    @Test
    void aTeamsScanPassesOverTheJobsOfAResourceThatIsNoDeployment() {
        register("by-hand", Map.of("directories", List.of(checkpoints.toString())));
        shop.createUnselected("{'flinkConfiguration': {'state.checkpoints.dir': '%s'}}", checkpoints);
        kube.list();
        littered();

        assertThat(orphansFoundByTeamOf("by-hand")).isZero();
        assertThat(orphansFoundByTeamOf("by-hand", "shop_*")).isEqualTo(3);
        assertThat(orphans(kube.scan("by-hand", RUTHLESS))).isEqualTo(3);
    }

    private long orphansFoundByTeamOf(String... deployments) {
        Duration atOnce = Duration.ofMillis(1);
        try (Caller.Scope ignored =
                Caller.actAs("team", new Limits(true, List.of(), List.of(deployments), List.of()))) {
            UUID scan = kube.server
                    .bean(FlinkScans.class)
                    .start(deployments[0], new FlinkScanRequest(Duration.ZERO, null, atOnce, null, atOnce, false, null))
                    .id();
            String plan =
                    api.result(api.get("/operations/" + scan).ok()).get("plan").asString();
            return orphans(api.get("/cleanup/plans/" + plan).ok());
        }
    }

    @Test
    void claimingAStopSavepointDoesNotMakeTheRestorePointOlder() {
        MockJob theirs = shop.deploy(checkpoints, savepoints).report(checkpointed());
        shop.shutDown();
        Location stop = theirs.writeSavepoint(savepoints, SmallMetadata.STOP);
        MockJob own = job();
        own.adopt(stop);
        lab.deploy(home.resolve("own"), savepoints).report(own);

        vouchFor(theirs, shop.deployment);

        assertThat(locationOf(api.get(restorePoint(shop.deployment)).ok())).isEqualTo(stop);
    }

    @Test
    void claimingACheckpointDoesNotMakeTheRestorePointOlder() {
        MockJob theirs = shop.deploy(checkpoints, savepoints).report(checkpointed());
        shop.shutDown();
        lab.deploy(checkpoints, savepoints);
        MockJob same = new MockJob(theirs.id, "orders", checkpoints).restoring(theirs.directory.resolve("chk-1"), 1);
        Location newer = same.checkpoint();
        lab.report(same);

        vouchFor(theirs, shop.deployment);

        assertThat(api.get(restorePoint(shop.deployment)).refused(409, "RESTORE_POINT_AMBIGUOUS"))
                .contains(newer.toString());
    }

    @Test
    void claimingAnUnseenSuccessorDoesNotMakeTheRestorePointOlder() {
        MockJob theirs = checkpointed();
        shop.deploy(checkpoints, savepoints).reportEnded(theirs);
        shop.shutDown();
        lab.deploy(checkpoints, savepoints).report(checkpointed());
        api.get(restorePoint(shop.deployment)).ok();

        MockJob successor = checkpointed();
        shop.status("{'jobStatus': {'jobId': '%s'}}", successor.id);
        kube.list();
        lab.report(successor);

        assertThat(api.get(restorePoint(shop.deployment)).refused(409, "RESTORE_POINT_AMBIGUOUS"))
                .contains(successor.id);
    }

    @Test
    void reportingATrashedCheckpointDoesNotKeepItFromComingBack() {
        MockJob old = job();
        Location source = old.checkpoint();
        register("by-hand", Map.of("directories", List.of(checkpoints.toString())));
        kube.apply(kube.scan("by-hand", RUTHLESS));
        MockJob own = new MockJob(MockJob.randomId(), "orders", home.resolve("own"));
        own.adopt(source);
        lab.deploy(home.resolve("own"), savepoints).report(own);

        shop.create("{'job': {'initialSavepointPath': '%s'}}", source);
        kube.scan("by-hand", "{}");

        assertThat(Storage.list(source)).hasSize(2);
    }

    @Test
    void anotherTeamsArchiveAndResultsEndNoJobOfTheirs() {
        MockJob theirs = shop.deploy(checkpoints, savepoints).report(littered());
        shop.shutDown();
        lab.create("""
                {'flinkConfiguration': {'state.checkpoints.dir': '%s', 'jobmanager.archive.fs.dir': '%s', 'job-result-store.storage-path': '%s'}}
                """, checkpoints, home.resolve("archive"), home.resolve("results"));
        kube.list();
        theirs.end("CANCELED");
        Storage.write(home.resolve("archive/" + theirs.id), theirs.archive());
        Watched.storeResult(home.resolve("results"), theirs, "CANCELED");
        Set<Location> before = Storage.list(checkpoints);

        assertThat(orphans(kube.scan(lab.deployment, retiring(theirs)))).isZero();
        assertThat(orphans(kube.scan(shop.deployment, RUTHLESS))).isZero();
        api.get(restorePoint(shop.deployment)).refused(409, "END_UNCONFIRMED");
        assertThat(Storage.list(checkpoints)).isEqualTo(before);
    }

    /** With a checkpoint of two files, and one file that nothing needs. */
    private MockJob littered() {
        MockJob job = checkpointed();
        Storage.write(job.directory.resolve("shared/" + UUID.randomUUID()), "litter");
        return job;
    }

    private static Map<String, Object> retiring(MockJob... jobs) {
        List<String> ids = Stream.of(jobs).map(job -> job.id).toList();
        return Map.of("minAge", "0s", "endedJobs", ids, "retireJobs", ids);
    }

    private void vouchFor(MockJob job, String deployment) {
        JsonNode record = api.items("/jobs?externalId=" + job.id + "&pipeline=" + deployment + ".orders")
                .get(0);
        api.post("/jobs/" + record.get("id").asString() + "/end", "{'status': 'CANCELED'}")
                .ok();
    }

    private static String restorePoint(String deployment) {
        return "/pipelines/" + deployment + ".orders/restore-point";
    }
}
