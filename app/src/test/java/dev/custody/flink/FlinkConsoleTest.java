package dev.custody.flink;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import dev.custody.storage.Location;
import dev.custody.support.Console;
import dev.custody.testkit.flink.FlinkSample;
import dev.custody.testkit.s3.S3Tier;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class FlinkConsoleTest {

    @RegisterExtension
    final Watched watched = new Watched();

    @Test
    void theRestorePointIsSpelledAsFlinkKnowsItAndRefusedOnceArchived() {
        Location savepoints = Server.S3.resolve(Fixtures.unique("savepoints"));
        MockJob job = watched.job().withoutPeriodicCheckpoints();
        job.scheme = "s3a";
        Location savepoint = watched.submit(job).savepoint(savepoints);
        watched.cancel(job);
        try (Console console = Console.asAdmin()) {
            console.open(watched.pipeline)
                    .shows("main", savepoint.withAlias("s3a").spelled(), "no later checkpoint");

            Fixtures.s3().move(savepoint.resolve("_metadata"), S3Tier.GLACIER);

            console.open(watched.pipeline).shows("main", "archived in a storage class");
        }
    }

    @Test
    void aDeploymentShowsItsResourceAndARefusedResourceSaysWhy() {
        String name = Fixtures.unique("orders");
        String deployment = "shop_" + name;
        watched.api
                .put("/flink/deployments/" + deployment, Map.of("directories", List.of(watched.checkpoints.toString())))
                .ok();
        Server.shared().jdbc().sql("""
                insert into flink_resources (kind, namespace, name, cluster, created_at, state, directories, snapshots, selected, deployment_id, refusal)
                values ('FlinkDeployment', 'shop', :name, :name, now(), 'SUSPENDED', '{}', '{s3://flink/savepoint-8f3c1a-5be0}', true,
                        (select id from flink_deployments where name = 'shop_' || :name), null),
                       ('FlinkDeployment', 'lab', 'a.b', 'a.b', now(), 'ACTIVE', '{}', '{}', true, null, 'Its name is <no> label.')
                """).param("name", name).update();
        try (Console console = Console.asAdmin()) {
            console.open("/flink")
                    .follow("Kubernetes resources")
                    .shows("#list", "lab/a.b", "Not adopted", "Its name is <no> label.")
                    .isSound();
            console.follow(deployment)
                    .shows("#resource", "shop/" + name, "Suspended", "savepoint-8f3c1a-5be0")
                    .isSound();
        } finally {
            watched.api
                    .items("/flink/resources")
                    .forEach(resource -> watched.api.delete("/flink/resources/" + resource.get("id")));
            watched.api.delete("/flink/deployments/" + deployment).ok();
        }
        assertThat(watched.api.items("/flink/resources")).isEmpty();
    }

    @Test
    void anAddressIsEnoughAndALearnedDirectoryCanBeDropped() {
        String name = Fixtures.unique("learning");
        try (Console console = Console.asAdmin();
                MockCluster cluster = new MockCluster()) {
            cluster.settings.put("execution.checkpointing.dir", Server.DISK + "/" + name + "/old");
            cluster.settings.put("jobmanager.archive.fs.dir", "oss://namenode/archive");
            console.open("/flink").press("Add a deployment").fill("Name", name);
            console.page.locator("dialog[open] [name=url]").fill(cluster.url());
            console.fill("Poll interval", "200ms").press("Add it").shows("#learned", "/old", "It lies in no root");

            cluster.settings.put("execution.checkpointing.dir", Server.DISK + "/" + name + "/new");
            console.shows("#learned", "/new", "No longer named").isSound();
            console.page
                    .locator("#learned tr:has-text('No longer named') button")
                    .click();
            console.page
                    .locator("dialog[open]")
                    .getByText("Drop", new Locator.GetByTextOptions().setExact(true))
                    .click();

            console.notices("dropped");
            assertThat(watched.api.get("/flink/deployments/" + name).ok().toString())
                    .doesNotContain("/old");
        } finally {
            watched.api.delete("/flink/deployments/" + name);
        }
    }

    @Test
    void retiresAJobAndApprovesThePlan() {
        FlinkSample claim = FlinkSample.named("c-claim");
        try (Console console = Console.asAdmin();
                Registered flink = Registered.sample("c-claim", Server.S3)) {
            Set<String> before = flink.stored();
            console.open("/flink").isSound().follow(flink.name).shows("#plans", "None yet");
            console.press("Scan")
                    .isSound()
                    .press("Start the scan")
                    .follow("Open the plan")
                    .shows("h1", "No orphans");

            console.page
                    .getByLabel("Job " + FlinkSample.JOB_A + " has ended for good")
                    .check();
            console.page.getByLabel("Retire job " + FlinkSample.JOB_A).check();
            console.press("Scan again with these")
                    .follow("Open the plan")
                    .shows("#by-job", "Retired")
                    .isSound();
            JsonNode plan =
                    flink.api.items("/cleanup/plans?subject=" + flink.name).get(0);
            assertThat(flink.stored()).isEqualTo(before);

            console.press("Apply the plan").shows("dialog[open]", Registered.orphans(plan) + " files");
            console.acknowledge().press("Delete the orphans").shows("h1", "Apply", "Succeeded");
            assertThat(flink.stored())
                    .hasSize(before.size() - (int) Registered.orphans(plan))
                    .containsAll(claim.needs(FlinkSample.JOB_B + "/chk-8/_metadata"))
                    .noneMatch(path -> path.startsWith(FlinkSample.JOB_A) && path.endsWith("_metadata"));
        }
    }

    @Test
    void scanningAgainKeepsAVouchThatNamedADirectory() {
        try (Console console = Console.asAdmin();
                Registered flink = Registered.sample("c-claim", Server.DISK)) {
            Location directory = flink.home.resolve("checkpoints/" + FlinkSample.JOB_A);
            JsonNode first = flink.scan("{'endedJobs': ['%s'], 'retireJobs': ['%<s']}".formatted(directory));

            console.open("/plans/" + first.get("id").asString())
                    .shows("#by-job", "Has ended for good: " + directory)
                    .isSound();
            console.press("Scan again with these").follow("Open the plan").shows("#by-job", "Retired");

            List<JsonNode> plans = flink.api.items("/cleanup/plans?subject=" + flink.name);
            assertThat(plans).hasSize(2).allMatch(plan -> Registered.orphans(plan) == Registered.orphans(first));
        }
    }

    @Test
    void aDisposalLeadsToItsPlanAndThatToItsPipeline() {
        watched.running();
        JsonNode disposal = watched.api
                .delete(watched.pipeline + "/savepoints/" + watched.savepoint().get("checkpoint"))
                .expect(202);
        watched.api.result(disposal);
        String pipeline = watched.registered.name + ".orders";
        try (Console console = Console.asAdmin()) {
            console.open("/operations/" + disposal.get("id").asString())
                    .follow("Open the plan")
                    .shows("h1", "Disposal", "Applied")
                    .shows("#files", "_metadata")
                    .isSound();
            console.follow(pipeline).shows("h1", pipeline);
        }
    }

    @Test
    @Tag("slow")
    void aStopNamesNoRestorePointUntilSomeoneVouchesForTheEnd() {
        String hostile = "<img src=x onerror=alert(1)>";
        try (Console console = Console.asAdmin()) {
            MockJob job = new MockJob(MockJob.randomId(), hostile, watched.checkpoints);
            job.checkpoint();
            String pipeline =
                    watched.record(watched.submit(job)).get("pipeline").asString();
            console.open(watched.registered.url).shows("h1", "Answering").isSound();
            console.follow(pipeline).shows("#restore-point", "still runs").isSound();

            console.press("Stop with a savepoint").press("Stop the job").shows("h1", "Stop");
            Location savepoint = watched.cluster.finish(watched.cluster.awaitStop());
            console.shows("#outcome", savepoint.toString()).follow(pipeline).shows("#restore-point", "End unconfirmed");
            assertThat(console.page.locator("#restore-point [data-copy]").count())
                    .isZero();

            console.follow("vouch for its end")
                    .press("Vouch for its end")
                    .press("End the job")
                    .notices("ended");
            console.isSound().follow(pipeline).shows("#restore-point", savepoint.toString(), "were in storage");
        }
    }

    @Test
    @Tag("slow")
    void changingOneSettingKeepsTheOthersAndShowsNoSecret() {
        JsonNode before =
                watched.configure(Map.of("headers", Map.of("X-Key", "hunter2"))).ok();
        try (Console console = Console.asAdmin()) {
            console.open(watched.registered.url)
                    .press("Change the settings")
                    .fill("Poll interval", "1s")
                    .press("Save");
            console.notices("saved").shows("#settings", "X-Key");
            assertThat(console.page.content()).doesNotContain("hunter2");
            assertThat(watched.api.get(watched.registered.url).ok())
                    .isEqualTo(before.asObject().put("pollInterval", "1s"));
        }
    }
}
