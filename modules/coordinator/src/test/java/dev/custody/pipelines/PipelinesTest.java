package dev.custody.pipelines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.testkit.Api;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Worker;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class PipelinesTest {

    private final Api api = Server.shared().api();

    @Test
    void retainingFewerTakesEffectAtOnce() {
        Worker worker = Worker.start("'retained': 3");
        worker.complete();
        Worker.Done newest = worker.complete();

        api.put(worker.url, "{'checkpoints': {'retained': 1}}").expect(200);

        worker.hasOnly(newest);
    }

    @Test
    void deletingAPipelineLeavesItsSavepointsRestorable() {
        Worker worker = Worker.start("");
        Worker.Done checkpoint = worker.complete();
        api.put(worker.url + "/pins/best", Map.of("checkpoint", checkpoint.id()))
                .ok();
        api.put("/schedules/" + worker.name, Map.of("action", "savepoint", "target", worker.name, "cron", "0 0 1 1 *"))
                .ok();
        api.delete(worker.url).refused(409, "JOB_RUNNING");
        Worker.Done savepoint = worker.stop();
        api.delete(worker.url).refused(409, "PIPELINE_HELD");
        api.delete(worker.url + "/pins/best").ok();

        JsonNode result = api.result(api.delete(worker.url).expect(202));

        assertThat(result.get("savepointsLeft").get(0).asString()).isEqualTo(savepoint.location());
        assertThat(worker.stored()).isEqualTo(savepoint.paths());
        api.get(worker.url).expect(404);
        api.get("/schedules/" + worker.name).expect(404);
        assertThat(Worker.start("")
                        .restoreFrom(savepoint.location())
                        .at("/restoredFrom/kind")
                        .asString())
                .isEqualTo("STOP_SAVEPOINT");
    }
}
