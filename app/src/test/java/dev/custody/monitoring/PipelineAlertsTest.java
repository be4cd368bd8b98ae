package dev.custody.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import dev.custody.alerts.AlertType;
import dev.custody.alerts.Alerts;
import dev.custody.alerts.Concern;
import dev.custody.platform.permission.Role;
import dev.custody.support.Console;
import dev.custody.support.Scrape;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.TestToken;
import dev.custody.testkit.server.Worker;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class PipelineAlertsTest {

    private static final String STUCK = "CHECKPOINT_STUCK";

    private final Server server = Server.shared();
    private final Api api = server.api();

    @Test
    void aCheckpointIsStuckWhenItIsFarSlowerThanItsPipelinesUsual() {
        Worker worker = Worker.start("");
        JsonNode first = worker.trigger();
        assertThat(server.alertsOf(worker.name)).isEmpty();
        age(first, "1 minute");
        assertThat(server.alertsOf(worker.name).get(STUCK)).contains("none has completed yet", "0 of 2 tasks");
        worker.complete(first);

        JsonNode second = worker.trigger();
        age(second, "2 minutes");
        assertThat(server.alertsOf(worker.name)).isEmpty();
        age(second, "7 minutes");
        assertThat(server.alertsOf(worker.name).get(STUCK)).contains("checkpoint 2", "usually take");
        worker.endJob();
        assertThat(server.alertsOf(worker.name)).isEmpty();
    }

    @Test
    void aTaskThatIsNotReadyIsNoFailure() {
        Worker worker = Worker.start("'tolerableFailures': 5");
        String aborted = "custody_checkpoints_aborted_total{reason='%s'}";
        String failures = "custody_pipeline_consecutive_failures{pipeline='" + worker.name + "'}";
        Scrape before = Scrape.fresh(server);
        api.post(worker.at(worker.trigger()) + "/decline", "{'task': 't0', 'notReady': true}")
                .ok();

        Scrape after = Scrape.fresh(server);
        assertThat(server.alertsOf(worker.name)).isEmpty();
        assertThat(after.value(failures)).isZero();
        assertThat(after.since(before, aborted.formatted("DECLINED"))).isZero();
        assertThat(after.since(before, aborted.formatted("NOT_READY"))).isEqualTo(1);

        api.post(worker.at(worker.trigger()) + "/decline", "{'task': 't0', 'reason': 'Task t0 was not ready'}")
                .ok();
        assertThat(server.alertsOf(worker.name)).containsOnlyKeys("CHECKPOINTS_FAILING");
        worker.endJob();
    }

    @Test
    void aLimitedTokenSeesAndSilencesOnlyTheAlertsOfItsPipelines() {
        Worker own = failed();
        Worker other = failed();
        Api limited = TestToken.issue(api, Role.OPERATOR, own.name).api();

        assertThat(limited.items("/alerts"))
                .extracting(alert -> alert.get("subject").asString())
                .containsExactly(own.name);
        limited.post(silence(own), "{'for': '1h'}").ok();
        limited.post(silence(other), "{'for': '1h'}").refused(403, "FORBIDDEN");
    }

    @Test
    void theConsoleShowsSilencesAndDismissesAlerts() {
        Worker worker = failed();
        server.bean(Alerts.class)
                .raise(Concern.of(AlertType.FILES_PUT_BACK, worker.name + "-table", "A file <b>is</b> back."));
        try (Console console = Console.asAdmin()) {
            console.open("").shows("#concerns", worker.name, "Critical").isSound();
            console.follow("All alerts")
                    .shows("#list", "A file <b>is</b> back.")
                    .isSound();
            Locator row = console.page.locator("#list li", new Page.LocatorOptions().setHasText(worker.name));

            row.last().getByText("Dismiss").click();
            console.notices("dismissed");
            PlaywrightAssertions.assertThat(row).hasCount(1);
            row.getByText("Silence").click();
            console.fill("For or until", "2020-01-01T00:00:00Z")
                    .press("Silence the alert")
                    .shows("dialog[open]", "in the future");
            console.fill("For or until", "4h")
                    .press("Silence the alert")
                    .notices("silenced")
                    .shows("#list", "Silenced by admin")
                    .isSound();
            console.open("").shows("#silenced", "silenced");
            console.open("/alerts");
            row.getByText("End the silence").click();
            PlaywrightAssertions.assertThat(row).containsText("Critical");
        }
    }

    private Worker failed() {
        Worker worker = Worker.start("");
        worker.decline(worker.trigger());
        assertThat(server.alertsOf(worker.name)).containsOnlyKeys("PIPELINE_FAILED");
        return worker;
    }

    private String silence(Worker worker) {
        return "/alerts/"
                + api.items("/alerts?pipeline=" + worker.name).get(0).get("id").asString() + "/silence";
    }

    private void age(JsonNode checkpoint, String age) {
        server.jdbc()
                .sql("update checkpoints set triggered_at = now() - ?::interval where location = ?")
                .params(age, checkpoint.get("location").asString())
                .update();
    }
}
