package dev.custody.ui;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Route;
import dev.custody.storage.Location;
import dev.custody.support.Console;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.Worker;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** An operator's steps in a real browser. The Flink and Iceberg pages have tests of their own. */
class ConsoleTest {

    static final String HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>[[${7*7}]]__${7*7}__";

    final Api api = Server.shared().api();

    @Test
    void signsInBehindAProxyAndLandsOnThePageThatWasAskedFor() throws IOException {
        Worker worker = Worker.start("");
        worker.complete();
        try (PrefixProxy proxy = new PrefixProxy(api.address());
                Console console = new Console(proxy.address())) {
            console.open(worker.url).fill("Token", "wrong").press("Sign in");
            console.shows("[role=alert]", "not accepted").isSound();
            console.signIn(Api.TOKEN).shows("h1", worker.name);

            console.press("Check its files").shows("#restore-point", "were in storage");
            console.press("Checkpoint now").press("Trigger").shows("h1", "Checkpoint 2", "Pending");
            worker.decline(worker.triggered("CHECKPOINT"));
            console.shows("h1", "Aborted");
            for (String page : List.of("", worker.url, worker.url + "/checkpoints/1", "/cleanup")) {
                List<?> links = (List<?>) console.open(page)
                        .page
                        .evaluate("[...document.querySelectorAll('[href], [action]')].map(it => it.href ?? it.action)");
                assertThat(links)
                        .isNotEmpty()
                        .allMatch(link -> link.toString().startsWith(proxy.address() + "/console"));
            }

            console.press("Sign out").shows("[role=status]:not(div)", "signed out");
            console.page.navigate(proxy.address() + "/");
            assertThat(console.page).hasURL(proxy.address() + "/console/sign-in");
        }
    }

    @Test
    void watchesACheckpointAndStopsWithASavepoint() {
        Worker worker = Worker.start("");
        JsonNode pending = worker.trigger();
        try (Console console = Console.asAdmin()) {
            console.open(worker.url).follow("Checkpoint 1").shows("#figures", "0 of 2");
            worker.ackOneFile(pending, "t0");
            console.shows("#figures", "1 of 2").shows("#tasks tbody tr:first-child", "t1", "Waiting");
            worker.ackOneFile(pending, "t1");
            console.shows("h1", "Completed").shows("#files", "t1/1.sst").isSound();

            console.follow(worker.name).press("Stop with a savepoint").isSound().press("Stop the job");
            console.shows("h1", "Stop", "Running").isSound();
            Worker.Done savepoint = worker.complete(worker.triggered("STOP_SAVEPOINT"));
            console.shows("h1", "Succeeded").shows("#outcome", savepoint.location());
            assertThat(worker.jobStatus()).isEqualTo("FINISHED");

            console.follow(worker.name)
                    .shows("#restore-point", "Stop savepoint 2", "were in storage")
                    .isSound();
            console.page.locator("#restore-point [data-copy]").click();
            console.shows("#notice", "Copied");
            assertThat(console.page.evaluate("navigator.clipboard.readText()")).isEqualTo(savepoint.location());
        }
    }

    @Test
    void explainsAFileThatIsKeptAndThenGone() {
        Worker worker = Worker.start("'retained': 1");
        Location file = worker.home.resolve(worker.complete().paths().iterator().next());
        try (Console console = Console.asAdmin()) {
            console.open("/files")
                    .fill("Location", "not/absolute")
                    .press("Look up")
                    .shows("main [role=alert]", "not/absolute");
            console.fill("Location", file.toString()).press("Look up");
            console.shows("#explanation", "Kept", "Checkpoint 1 of " + worker.name)
                    .isSound();

            worker.hasOnly(worker.complete());
            console.press("Look up").shows("#explanation h2", "Deleted");
        }
    }

    @Test
    void aBrokenRestorePointIsNotOfferedAndNeedsAttention() {
        Worker worker = Worker.start("");
        worker.complete();
        String lost = worker.complete().paths().iterator().next();
        worker.endJob();
        Storage.remove(worker.home.resolve(lost));
        try (Console console = Console.asAdmin()) {
            console.open(worker.url).shows("#restore-point", "Restore point broken", lost);
            assertThat(console.page.locator("#restore-point [data-copy]")).hasCount(0);
            console.open("/pipelines?show=attention&q=" + worker.home).shows("#list", "Broken", lost);
        }
    }

    @Test
    @Tag("slow")
    void aRefreshKeepsFocusAndInputAndSaysWhenItFails() {
        Worker worker = Worker.start("");
        try (Console console = Console.asAdmin()) {
            console.open("/pipelines").field("Name, location").pressSequentially(worker.name);
            assertThat(console.page).hasURL(Pattern.compile("\\?q=" + worker.name + "$"));
            assertThat(console.page.locator("#list tbody tr:not(:has-text('" + worker.name + "'))"))
                    .hasCount(0);
            assertThat(console.field("Name, location")).isFocused();

            console.follow(worker.name)
                    .press("Change the policy")
                    .fill("Retained", "0")
                    .press("Save");
            console.shows("dialog[open] [role=alert]", "Retained").fill("Retained", "7");
            worker.complete();
            console.shows("#checkpoints", "Checkpoint 1");
            assertThat(console.field("Retained")).hasValue("7");
            assertThat(console.field("Retained")).isFocused();
            console.press("Save").notices("saved");
            assertThat(api.get(worker.url).ok().at("/checkpoints/retained").asInt())
                    .isEqualTo(7);

            console.page.route("**/console/pipelines/*", Route::abort);
            console.shows("#stale", "not answering");
        }
    }

    @Test
    @Tag("slow")
    void aStopThatWasOpenedForOneJobSparesItsSuccessor() {
        Worker worker = Worker.start("");
        try (Console console = Console.asAdmin()) {
            console.open(worker.url).press("Stop with a savepoint");
            worker.startJob(Map.of("supersede", true));
            console.shows("#jobs", "Canceled").press("Stop the job");
            assertThat(console.page.locator("dialog[open] [role=alert]")).isVisible();
            assertThat(api.items(worker.url + "/checkpoints")).isEmpty();
        }
    }

    @Test
    void usersTextStaysTextOnEveryPageInTheDark() {
        Worker worker = Worker.start("");
        worker.complete(api.post(worker.jobUrl() + "/checkpoints", Map.of("label", HOSTILE))
                .ok());
        api.post(worker.url + "/holds", Map.of("owner", HOSTILE)).ok();
        api.post(worker.at(worker.trigger()) + "/decline", Map.of("task", "t1", "reason", HOSTILE))
                .ok();
        String hostile = URLEncoder.encode(HOSTILE, UTF_8);
        try (Console console = Console.asAdmin()) {
            console.field("Dark").check();
            for (String page : List.of(
                    worker.url,
                    worker.url + "/checkpoints/2",
                    worker.jobUrl(),
                    "/pipelines?q=" + worker.home,
                    "/audit?subject=" + worker.name,
                    "/schedules?action=SCAN&target=" + hostile)) {
                console.open(page).shows("main", HOSTILE).isSound();
            }
            console.open("").shows("main", "Needs attention").isSound();
            for (String page : List.of("/cleanup", "/jobs", "/operations?subject=" + hostile, "/no-such-page")) {
                console.open(page).isSound();
            }
        }
    }

    @Test
    @Tag("slow")
    void aTokenIsShownOnceAndItsViewerCanChangeNothing() {
        Worker worker = Worker.start("");
        String name = Fixtures.unique("viewer");
        try (Console admin = Console.asAdmin()) {
            admin.open("/tokens").press("New token").fill("Name", name).press("Issue the token");
            String secret = admin.page.locator("dialog[open] code").textContent();
            admin.press("Done").shows("#list", name).isSound();
            assertThat(admin.page.content()).doesNotContain(secret);

            try (Console viewer = Console.as(secret)) {
                viewer.open(worker.url).shows("h1", worker.name);
                assertThat(viewer.page.locator("main form, main [data-open]")).hasCount(0);

                admin.page.locator("#revoke-" + name + " button").click();
                admin.press("Revoke").notices("revoked");
                viewer.page.waitForURL("**/console/sign-in");
            }
        }
    }

    @Test
    @Tag("slow")
    void schedulesPinsDisposesAndDeletesOnlyWhatItShowed() {
        Worker worker = Worker.start("");
        worker.complete();
        Worker.Done savepoint = worker.savepoint();
        try (Console console = Console.asAdmin()) {
            console.open(worker.url)
                    .follow("Schedule savepoints")
                    .fill("Name", worker.name)
                    .fill("Every", "7d")
                    .fill("Retained", "2");
            console.press("Save").notices("saved").follow(worker.name);
            assertThat(console.field("Retained")).hasValue("2");
            assertThat(api.get("/schedules/" + worker.name).ok().get("parameters"))
                    .hasToString("{\"retained\":2}");

            console.open(worker.url + "/checkpoints/1")
                    .press("Pin")
                    .fill("Name of the pin", "best")
                    .press("Pin it");
            console.shows("#holds", "best").press("Release").press("Release").shows("#holds", "None");

            console.follow("Savepoint 2").press("Dispose of it").shows("dialog[open]", "2 files", savepoint.location());
            console.isSound().acknowledge().press("Delete its files").shows("#outcome", "to the trash");
            assertThat(worker.stored()).doesNotContainAnyElementsOf(savepoint.paths());

            console.open(worker.url).follow("Delete the pipeline").shows("#blockers", worker.jobId());
            worker.endJob();
            console.page.reload();
            console.isSound().acknowledge().fill("Type", worker.name);
            worker.startJob(Map.of());
            worker.complete();
            worker.endJob();
            console.press("Delete the pipeline").shows("main [role=alert]", "since this page was loaded");
            console.page.reload();
            console.shows("main", "Checkpoint 3")
                    .acknowledge()
                    .fill("Type", "another")
                    .press("Delete the pipeline")
                    .shows("main [role=alert]", "nothing was deleted");
            console.fill("Type", worker.name).press("Delete the pipeline").shows("h1", "Succeeded");
            assertThat(worker.stored()).isEmpty();
        }
    }
}
