package dev.custody.registry.thinning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.TestDatabase;
import dev.custody.testkit.server.Worker;
import dev.custody.testkit.server.Worker.Done;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import tools.jackson.databind.JsonNode;

/** A server whose final sweeps of thinned checkpoints are run by hand, and a run on it. */
abstract class ThinningFixture {

    static final String POLICY = "'retained': 10, 'best': {'metric': 'loss', 'mode': 'MIN'}";
    static Location disk;
    static Location bucket;
    static Server server;
    static Api api;

    final CleanupCalls cleanup = new CleanupCalls(api);
    Worker worker = Worker.start(api, disk, POLICY);

    @BeforeAll
    static void start() {
        disk = Location.of(Fixtures.directory());
        bucket = Fixtures.s3().newBucket();
        server = Server.builder()
                .with(TestDatabase.create().settings())
                .with(Fixtures.root("disk", disk, true))
                .with(Fixtures.root("s3", bucket, true))
                .with(Map.of("custody.cleanup.straggler-grace", "1h"))
                .holdingChores("thinned-checkpoints", "expire-history")
                .start();
        api = server.api();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    void markDeleting(boolean deleting) {
        server.jdbc()
                .sql("update pipelines set deleting = ? where name = ?")
                .params(deleting, worker.name)
                .update();
    }

    /** Deletes the pipeline, and gives the plan. */
    String delete() {
        return api.result(api.delete(worker.url).expect(202)).get("plan").asString();
    }

    /** Completes a checkpoint with one new file, and those of its base if that is given. */
    Done save(double loss, Done... base) {
        JsonNode checkpoint = api.post(
                        worker.jobUrl() + "/checkpoints",
                        Map.of("step", keptIds().size(), "metrics", Map.of("loss", loss)))
                .expect(201);
        Map<String, Object> file = worker.write(checkpoint, "t0/weights", true);
        List<String> reused =
                Stream.of(base).flatMap(done -> done.paths().stream()).toList();
        api.post(
                        worker.at(checkpoint) + "/acks",
                        Map.of("acks", Map.of("t0", Map.of("files", List.of(file), "reuse", reused), "t1", Map.of())))
                .ok();
        return new Done(worker.completed(checkpoint), Set.of((String) file.get("path")));
    }

    /** Starts the run again, and has it release all that it had. */
    Done moveOn() {
        api.put(worker.url, "{'checkpoints': {'retained': 1}}").ok();
        worker.startJob(Map.of());
        Done newest = save(0);
        server.runChores("sweep*");
        return newest;
    }

    void endLongAgo() {
        worker.endJob();
        server.jdbc().sql("""
                with own as (select id from pipelines where name = ?),
                     aged as (update jobs set ended_at = ended_at - interval '31 days' where pipeline_id = (select id from own))
                update checkpoints set triggered_at = triggered_at - interval '31 days' where pipeline_id = (select id from own)
                """).param(worker.name).update();
    }

    Location file(Done checkpoint) {
        return worker.home.resolve(checkpoint.paths().iterator().next());
    }

    List<Long> keptIds() {
        return api.items(worker.url + "/checkpoints?released=false").stream()
                .map(kept -> kept.get("id").asLong())
                .sorted()
                .toList();
    }

    String plan(String options) {
        return api.result(api.post(worker.url + "/thinnings", options).expect(202))
                .get("plan")
                .asString();
    }

    String whyNone(String options) {
        String plan = plan(options);
        assertThat(cleanup.orphans(plan)).isZero();
        return api.get("/cleanup/plans/" + plan).ok().at("/details/whyNone").asString();
    }

    /** Applies a plan, which must turn void and take nothing. */
    String refusal(String plan) {
        List<Long> kept = keptIds();
        Set<Location> stored = Storage.list(worker.home);

        JsonNode error = api.outcome(
                        api.post("/cleanup/plans/" + plan + "/apply").expect(202))
                .path("error");

        assertThat(error.path("code").asString("")).isEqualTo("PLAN_VOID");
        assertThat(api.get("/cleanup/plans/" + plan).ok().get("status").asString())
                .isEqualTo("VOID");
        assertThat(keptIds()).isEqualTo(kept);
        assertThat(Storage.list(worker.home)).isEqualTo(stored);
        return error.get("detail").asString();
    }
}
