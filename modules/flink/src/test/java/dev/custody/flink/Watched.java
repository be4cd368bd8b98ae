package dev.custody.flink;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.flink.watch.Watcher;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

/** A deployment of the shared server with a mock cluster, whose jobs are all named {@code orders} unless a test says otherwise. */
public final class Watched implements AfterEachCallback {

    public final Api api;
    public final MockCluster cluster = new MockCluster();
    public final Registered registered;
    public final Location checkpoints;
    public final Location savepoints;
    public final Location archive;
    public final Location results;
    public final String pipeline;

    private final Server server;

    public Watched() {
        this(Server.shared(), Server.DISK.resolve(Fixtures.unique("watched")));
    }

    public Watched(Server server, Location home) {
        this.server = server;
        api = server.api();
        registered = new Registered(api, home);
        checkpoints = home.resolve("checkpoints");
        savepoints = home.resolve("savepoints");
        archive = home.resolve("archive");
        results = home.resolve("results");
        pipeline = "/pipelines/" + registered.name + ".orders";
        configure(Map.of());
    }

    public Api.Answer configure(Map<String, Object> changes) {
        Map<String, Object> settings = new HashMap<>(Map.of(
                "directories", List.of(checkpoints.toString(), savepoints.toString()),
                "url", cluster.url(),
                "savepointDirectory", savepoints.toString(),
                "archiveDirectory", archive.toString(),
                "jobResultDirectory", results.toString(),
                "pollInterval", "200ms"));
        settings.putAll(changes);
        return api.put(registered.url, settings);
    }

    /** One that the cluster does not list yet. */
    public MockJob job() {
        return new MockJob(MockJob.randomId(), "orders", checkpoints);
    }

    /** With one checkpoint, which Custody has seen. */
    public MockJob running() {
        MockJob job = job();
        job.checkpoint();
        return submit(job);
    }

    public MockJob submit(MockJob job) {
        cluster.jobs.put(job.id, job);
        look();
        return job;
    }

    /** Does at once what the next poll would. */
    public void look() {
        server.bean(Watcher.class).look(server.bean(Deployments.class).get(registered.name));
    }

    /** Waits for a poll that is under way. From then on, only the test and its requests look at the cluster. */
    public void stopPolling() {
        JdbcClient.StatementSpec postpone = server.jdbc().sql("""
                update flink_clusters set due_at = now() + interval '1 day'
                where claim is null and deployment_id = (select id from flink_deployments where name = ?)
                """).param(registered.name);
        await("the last poll").until(() -> postpone.update() == 1);
    }

    /** The newest with this id. */
    public JsonNode record(MockJob job) {
        return api.items("/jobs?externalId=" + job.id).stream()
                .filter(one -> one.get("pipeline").asString().startsWith(registered.name + "."))
                .findFirst()
                .orElseThrow();
    }

    /** Cancels a job, and stores its result. */
    public void cancel(MockJob job) {
        job.end("CANCELED");
        storeResult(job, "CANCELED");
        look();
    }

    public void storeResult(MockJob job, String status) {
        storeResult(results, job, status);
    }

    public static void storeResult(Location store, MockJob job, String status) {
        Storage.write(
                store.resolve(job.id + "_DIRTY.json"),
                "{\"result\": {\"application-status\": \"%s\"}, \"version\": 1}".formatted(status));
    }

    public Api.Answer vouch(MockJob job) {
        return api.post("/jobs/" + record(job).get("id").asString() + "/end", "{'status': 'CANCELED'}");
    }

    public JsonNode stop() {
        return api.post(pipeline + "/stop").expect(202);
    }

    public JsonNode savepoint() {
        return api.result(api.post(pipeline + "/savepoints").expect(202));
    }

    public Api.Answer askRestorePoint() {
        return api.get(pipeline + "/restore-point");
    }

    public Location restorePoint() {
        return locationOf(askRestorePoint().ok());
    }

    public Api.Answer readCheckpoints(MockJob job) {
        return read("/jobs/" + job.id + "/checkpoints");
    }

    /** Checks that neither the restore point nor Flink's protocol gives an answer, and returns the reason. */
    public String refusal(MockJob job, String code) {
        assertThat(readCheckpoints(job).expect(409).at("/errors/0").asString()).startsWith(code);
        return askRestorePoint().refused(409, code);
    }

    public Api.Answer read(String route) {
        return api.send("GET", "/flink/" + registered.name + "/v1" + route, null);
    }

    public static Location locationOf(JsonNode answer) {
        return Location.parse(answer.get("location").asString());
    }

    @Override
    public void afterEach(ExtensionContext context) {
        registered.close();
        cluster.close();
    }
}
