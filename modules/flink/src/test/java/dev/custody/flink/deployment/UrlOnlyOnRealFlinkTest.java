package dev.custody.flink.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.flink.MockJob;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.CustodyProcess;
import dev.custody.testkit.flink.RecoveringFlink;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

@Tag("slow")
class UrlOnlyOnRealFlinkTest {

    private final Api api = Server.shared().api();
    private final String name = Fixtures.unique("real");
    private final Location home = Server.DISK.resolve(name);

    @Test
    void aJobBesideAnUnregisteredNeighbourIsSavedStoppedRestoredAndScanned() throws IOException {
        int port = CustodyProcess.freePort();
        Location checkpoints = home.resolve("checkpoints");
        String deployment = "/flink/deployments/" + name;
        String pipeline = "/pipelines/" + name + ".orders";
        try (RecoveringFlink flink = new RecoveringFlink(
                Files.createDirectories(home.toPath()),
                port,
                home.resolve("archive").toPath())) {
            String job = flink.submit("orders", checkpoints.toPath(), Duration.ofHours(1), null);
            flink.checkpoint(job);
            MockJob neighbour = new MockJob(MockJob.randomId(), "payments", checkpoints);
            neighbour.checkpoint();

            JsonNode registered = api.put(deployment, Map.of("url", "http://127.0.0.1:" + port))
                    .expect(201);
            api.result(api.post(pipeline + "/savepoints").expect(202));
            JsonNode stopped = api.result(api.post(pipeline + "/stop").expect(202));
            neighbour.checkpoint();

            assertThat(registered
                            .get("learnedDirectories")
                            .valueStream()
                            .map(one -> one.get("location").asString()))
                    .containsExactlyInAnyOrder(
                            checkpoints.toString(),
                            home + "/savepoints",
                            home + "/archive",
                            home + "/ha/job-result-store/default");
            assertThat(api.get(pipeline + "/restore-point").ok().get("location"))
                    .isEqualTo(stopped.get("location"));
            String plan = api.result(api.post(deployment + "/scans").expect(202))
                    .get("plan")
                    .asString();
            assertThat(api.get("/cleanup/plans/" + plan)
                            .ok()
                            .at("/details/jobs")
                            .toString())
                    .contains(neighbour.id);
        } finally {
            api.delete(deployment);
        }
    }
}
