package dev.custody.flink.kubernetes;

import static dev.custody.flink.Registered.orphans;
import static dev.custody.flink.Watched.locationOf;
import static dev.custody.flink.kubernetes.Kube.RUTHLESS;
import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.flink.MockJob;
import dev.custody.flink.SmallMetadata;
import dev.custody.flink.kubernetes.Kube.Resource;
import dev.custody.flink.savepoint.SavepointRequests;
import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.platform.database.DatabaseClock;
import dev.custody.storage.Location;
import dev.custody.testkit.server.Storage;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What a resource becomes, and what it keeps. */
class ResourcesTest extends OnKubernetes {

    @Test
    void aNameThatIsNoDnsLabelIsRefusedAndNeverCalled() {
        Resource dotted = kube.cluster("shop", "orders.example").deploy(checkpoints, savepoints);

        dotted.cluster().refused(404, "UNKNOWN_DEPLOYMENT");
        assertThat(kube.server.alertsOf(dotted.deployment).get("FLINK_RESOURCE_REFUSED"))
                .contains("is no Service's");
        assertThat(kube.ingress.asked).doesNotContain("shop/orders.example");
    }

    @Test
    void aResourceDoesNotTakeOverADeploymentOfItsName() {
        Resource twin = kube.cluster("shop", "twin");
        JsonNode byHand = register(
                "shop_twin",
                Map.of("directories", List.of(home.resolve("theirs").toString())));

        twin.deploy(checkpoints, savepoints);

        assertThat(api.get("/flink/deployments/shop_twin").ok()).isEqualTo(byHand);
        assertThat(twin.record().get("refusal").asString()).contains("registered by hand");
        api.delete("/flink/deployments/shop_twin").ok();
        kube.list();
        assertThat(twin.cluster().ok().at("/resource/name").asString()).isEqualTo("twin");
        assertThat(kube.server.alertsOf("shop_twin")).isEmpty();
    }

    @Test
    void onlyAWholeListProvesADeletionAndCreatingItAgainRevivesTheRecord() {
        Resource orders = kube.cluster("shop", "revived").deploy(checkpoints, savepoints);
        orders.report(checkpointed());
        Resource never = kube.cluster("shop", "never").createUnselected("{}");
        orders.patch("{'metadata': {'labels': null}}");
        kube.list();
        never.cluster().expect(404);
        assertThat(orders.record().get("selected").asBoolean()).isFalse();
        assertThat(orders.state()).isEqualTo("CHANGING");

        whileForbidden(() -> {
            orders.delete();
            assertThat(kube.server.bean(Discovery.class).refresh()).isPresent();
            assertThat(orders.state()).isEqualTo("CHANGING");
        });
        assertThat(orders.state()).isEqualTo("DELETED");

        orders.deploy(checkpoints, savepoints);
        assertThat(orders.state()).isEqualTo("CHANGING");
        assertThat(api.items("/jobs?pipeline=shop_revived.orders")).hasSize(1);
    }

    @Test
    void aListThatAnotherNodeOvertookChangesNothing() {
        Instant began = kube.server.bean(DatabaseClock.class).now();
        Resource orders = kube.cluster("shop", "overtaken").deploy(checkpoints, savepoints);

        kube.server.bean(ListRecorder.class).record(List.of(new ResourceListing("shop", Map.of(), null)), began);

        assertThat(orders.state()).isEqualTo("CHANGING");
    }

    @Test
    void aSuspendedJobIsNeverRetiredAndADeletionStartsTheClock() {
        Resource orders = kube.cluster("shop", "paused")
                .create(
                        "{'job': {'state': 'suspended'}, 'flinkConfiguration': {'state.checkpoints.dir': '%s'}}",
                        checkpoints);
        kube.list();
        backdate("update flink_resources set created_at = created_at - interval '9 days'");
        MockJob earlier = aged(checkpointed());
        MockJob present = aged(checkpointed());
        orders.status("{'jobStatus': {'jobId': '%s'}}", present.id);
        String afterADay = "{'idleFor': '1d', 'retireAfter': '1d'}";

        assertThat(orphans(kube.scan(orders.deployment, afterADay))).isZero();
        assertThat(orphans(kube.scan(
                        orders.deployment, "{'endedJobs': ['%s'], 'retireJobs': ['%<s']}".formatted(present.id))))
                .isZero();
        assertThat(kube.server.alertsOf(orders.deployment)).isEmpty();

        orders.delete();
        assertThat(kube.scan(orders.deployment, afterADay)
                        .at("/details/blockers")
                        .toString())
                .contains("was deleted only at");

        backdate("update flink_resources set since = since - interval '2 days'");
        kube.apply(kube.scan(orders.deployment, afterADay));
        assertThat(Storage.list(earlier.directory)).isEmpty();
    }

    @Test
    void whatIsNamedAfterTheScanIsSparedAtTheApplyAndUntilTheResourceIsForgotten() {
        Location checkpoint = job().checkpoint();
        register("old", Map.of("directories", List.of(checkpoints.toString())));
        JsonNode plan = kube.scan("old", RUTHLESS);
        assertThat(orphans(plan)).isEqualTo(2);
        kube.cluster("shop", "session").create("{}");
        Resource replay = kube.sessionJob("shop", "replay")
                .create("{'deploymentName': 'session', 'job': {'initialSavepointPath': '%s'}}", checkpoint);

        JsonNode apply = api.post("/cleanup/plans/" + plan.get("id").asString() + "/apply")
                .expect(202);
        assertThat(api.outcome(apply).at("/error/code").asString()).isEqualTo("APPLY_HALTED");
        assertThat(Storage.list(checkpoint)).hasSize(2);
        assertThat(replay.record().get("deployment").asString()).isEqualTo("shop_session");

        replay.delete();
        assertThat(orphans(kube.scan("old", RUTHLESS))).isZero();
        api.delete("/flink/resources/" + replay.record().get("id")).ok();
        assertThat(orphans(kube.scan("old", RUTHLESS))).isEqualTo(2);
    }

    @Test
    void aNamedSavepointThatNoDeploymentHasKeepsTheFilesThatItNeeds() {
        Location state = job().checkpoint();
        Location needed = Storage.list(state).stream()
                .filter(file -> !file.name().equals("_metadata"))
                .findFirst()
                .orElseThrow();
        Location copy = home.resolve("migration/orders");
        Storage.write(copy.resolve("_metadata"), SmallMetadata.SAVEPOINT.needing(1, needed));
        register("old", Map.of("directories", List.of(checkpoints.toString())));
        kube.cluster("shop", "migrated").create("{'job': {'initialSavepointPath': '%s'}}", copy);

        kube.apply(kube.scan("old", RUTHLESS));

        assertThat(Storage.list(state)).containsExactly(needed);
    }

    @Test
    void aResourceThatIsNoDeploymentKeepsWhatItsCheckpointsNeedAndOutlivesItsDeletion() {
        MockJob claimed = job();
        Location needed = Storage.write(claimed.directory.resolve("shared/" + UUID.randomUUID()), SmallMetadata.STATE);
        new MockJob(MockJob.randomId(), "orders", home.resolve("own")).checkpointNeeding(needed);
        Location named = job().checkpoint();
        MockJob suspended = aged(checkpointed());
        register("old", Map.of("directories", List.of(checkpoints.toString())));
        Resource unselected = kube.cluster("lab", "unselected")
                .createUnselected(
                        "{'job': {'state': 'suspended', 'initialSavepointPath': '%s'}, 'flinkConfiguration': {'state.checkpoints.dir': '%s'}}",
                        named, home.resolve("own"))
                .status("{'jobStatus': {'jobId': '%s'}}", suspended.id);
        assertThat(orphans(kube.scan("old", RUTHLESS))).isZero();

        unselected.delete();
        assertThat(orphans(kube.scan("old", "{'idleFor': '1d', 'retireAfter': '1d'}")))
                .isZero();
        kube.apply(kube.scan("old", RUTHLESS));
        assertThat(Storage.list(suspended.directory)).isEmpty();
        assertThat(Storage.list(named)).hasSize(2);
        assertThat(Storage.list(claimed.directory)).containsExactly(needed);

        api.delete("/flink/resources/" + unselected.record().get("id")).ok();
        assertThat(orphans(kube.scan("old", RUTHLESS))).isEqualTo(3);
    }

    @Test
    void aBucketThatIsNamedLikeACheckpointStopsNoList() {
        Resource odd = kube.cluster("lab", "odd").create("{'job': {'initialSavepointPath': 's3://chk-1'}}");

        kube.list();

        assertThat(odd.record().at("/snapshots/0").asString()).isEqualTo("s3://chk-1");
    }

    @Test
    void theTrashGivesBackWhatResourcesTurnOutToNeed() {
        Resource late = kube.cluster("shop", "late").create("{}");
        Location named = job().checkpoint();
        MockJob suspended = job();
        Location last = suspended.checkpoint();
        register("old", Map.of("directories", List.of(checkpoints.toString())));
        JsonNode plan = kube.scan("old", RUTHLESS);
        kube.apply(plan);
        assertThat(Storage.list(checkpoints)).isEmpty();
        String purge = "/cleanup/plans/" + plan.get("id").asString() + "/purge";

        whileForbidden(() -> assertThat(api.outcome(api.post(purge).expect(202))
                        .at("/error/detail")
                        .asString())
                .contains("unknown what Kubernetes resources need"));
        late.status("{'jobStatus': {'jobId': '%s', 'upgradeSavepointPath': '%s'}}", suspended.id, named);
        api.outcome(api.post(purge).body());

        assertThat(Storage.list(named)).hasSize(2);
        assertThat(Storage.list(last)).hasSize(2);
    }

    @Test
    void nothingIsRetiredOrDisposedOfWhileTheListFails() {
        Resource orders = kube.cluster("shop", "blind").deploy(checkpoints, savepoints);
        orders.report(checkpointed());
        JsonNode savepoint = savepointOf(orders);
        MockJob old = checkpointed();
        String byName = "{'minAge': '0s', 'endedJobs': ['%s'], 'retireJobs': ['%<s']}".formatted(old.id);

        whileForbidden(() -> {
            assertThat(orphans(kube.scan(orders.deployment, byName))).isZero();
            assertThat(api.outcome(dispose(orders, savepoint).expect(202))
                            .at("/error/detail")
                            .asString())
                    .contains("forbids Custody");
        });

        assertThat(orphans(kube.scan(orders.deployment, byName))).isEqualTo(2);
        api.result(dispose(orders, savepoint).expect(202));
        assertThat(Storage.list(locationOf(savepoint))).isEmpty();
    }

    @Test
    void aScheduleKeepsASavepointThatAResourceHasJustNamed() {
        Resource orders = kube.cluster("shop", "nightly").deploy(checkpoints, savepoints);
        orders.report(checkpointed());

        JsonNode named = scheduledSavepoint();
        JsonNode unnamed = scheduledSavepoint();
        scheduledSavepoint();
        kube.cluster("lab", "copy").createUnselected("{'job': {'initialSavepointPath': '%s'}}", locationOf(named));

        api.put(
                        "/schedules/nightly",
                        "{'action': 'SAVEPOINT', 'target': 'shop_nightly.orders', 'cron': '0 0 1 1 *', 'parameters': {'retained': 1}}")
                .ok();
        kube.server.runChores("savepoint-retention");

        api.items("/operations?type=FLINK_DISPOSE&subject=shop_nightly.orders").forEach(api::outcome);
        await("retention").until(() -> Storage.list(locationOf(unnamed)).isEmpty());
        assertThat(Storage.list(locationOf(named))).hasSize(2);
        api.delete("/schedules/nightly").ok();
    }

    private JsonNode scheduledSavepoint() {
        Pipeline pipeline = kube.server.bean(Pipelines.class).get("shop_nightly.orders");
        UUID operation = kube.server
                .bean(SavepointRequests.class)
                .savepoint(pipeline, null, "nightly")
                .id();
        return api.result(api.get("/operations/" + operation).ok());
    }

    private void whileForbidden(Runnable steps) {
        kube.kubernetes.delete(Kube.BINDING).ok();
        try {
            await("the list to fail")
                    .until(() -> kube.server.bean(Discovery.class).refresh().isPresent());
            steps.run();
        } finally {
            kube.grantRights();
            kube.awaitReadable();
        }
    }
}
