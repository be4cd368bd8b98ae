package dev.custody.coordinator.complete;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.storage.Location;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.TestDatabase;
import dev.custody.testkit.server.Worker;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

/** On a server of its own, whose grace for stragglers is too long to end by itself. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SecondSweepTest {

    private final Location bucket = Fixtures.s3().newBucket();
    private final Server server = Server.start(List.of(
            TestDatabase.create().settings(),
            Fixtures.root("state", bucket, true),
            Map.of("custody.cleanup.straggler-grace", "1h")));

    @AfterAll
    void stop() {
        server.close();
    }

    @Test
    void itFindsWhatASlowWriterLeft() {
        Worker worker = Worker.start(server.api(), bucket, "");
        JsonNode declined = worker.trigger();
        worker.decline(declined);

        writeDuringTheGrace(worker, declined);

        worker.hasOnly();
    }

    @Test
    void aSlowWriterIsSweptUpAfterItsPipelineIsGone() {
        Worker worker = Worker.start(server.api(), bucket, "");
        JsonNode pending = worker.trigger();
        worker.endJob();
        worker.api.result(worker.api.delete(worker.url).ok());

        writeDuringTheGrace(worker, pending);

        worker.hasOnly();
    }

    private void writeDuringTheGrace(Worker worker, JsonNode checkpoint) {
        JdbcClient.MappedQuerySpec<Boolean> late =
                about(checkpoint, "select late from sweeps where directory = ?").query(Boolean.class);
        await("the first sweep").until(late::list, List.of(true)::equals);
        worker.write(checkpoint, "t0/slow", true);
        assertThat(about(checkpoint, "update sweeps set due_at = due_at - interval '1 hour' where directory = ?")
                        .update())
                .isOne();
    }

    private JdbcClient.StatementSpec about(JsonNode checkpoint, String sql) {
        return server.jdbc().sql(sql).param(checkpoint.get("location").asString());
    }
}
