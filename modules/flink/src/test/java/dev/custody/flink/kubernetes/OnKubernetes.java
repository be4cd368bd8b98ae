package dev.custody.flink.kubernetes;

import com.google.common.base.Suppliers;
import dev.custody.flink.MockJob;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Storage;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import tools.jackson.databind.JsonNode;

/**
 * Tests that share one API server and one Custody, with mock clusters. Custody's watch is held, so it knows of a change only if the
 * test has it list, or if it lists by itself before it deletes or as it looks at its trash.
 */
@Tag("slow")
abstract class OnKubernetes {
    private static final Supplier<Kube> SHARED = Suppliers.memoize(() -> {
        Kube kube = new Kube(
                Map.of(
                        "custody.flink.kubernetes.selector", "custody=yes",
                        "custody.flink.kubernetes.namespaces", "shop, lab"),
                "flink-kubernetes",
                "flink-watch");
        kube.grantRights();
        kube.installCrds();
        kube.awaitReadable();
        return kube;
    });

    final Kube kube = SHARED.get();
    final Api api = kube.api;
    final Location home = kube.root.resolve(Fixtures.unique("state"));
    final Location checkpoints = home.resolve("checkpoints");
    final Location savepoints = home.resolve("savepoints");

    @AfterEach
    void reset() {
        kube.reset();
    }

    MockJob job() {
        return new MockJob(MockJob.randomId(), "orders", checkpoints);
    }

    MockJob checkpointed() {
        MockJob job = job();
        job.checkpoint();
        return job;
    }

    /** Its files are a week old. */
    static MockJob aged(MockJob job) {
        long then = Instant.now().minus(Duration.ofDays(7)).toEpochMilli();
        Storage.list(job.directory).forEach(file -> file.toPath().toFile().setLastModified(then));
        return job;
    }

    void backdate(String update) {
        kube.server.jdbc().sql(update).update();
    }

    JsonNode register(String name, Map<String, Object> settings) {
        return api.put("/flink/deployments/" + name, settings).ok();
    }

    JsonNode savepointOf(Kube.Resource resource) {
        return api.result(api.post("/pipelines/" + resource.deployment + ".orders/savepoints")
                .expect(202));
    }

    Api.Answer dispose(Kube.Resource resource, JsonNode savepoint) {
        return api.delete("/pipelines/" + resource.deployment + ".orders/savepoints/" + savepoint.get("checkpoint"));
    }
}
