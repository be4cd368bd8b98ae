package dev.custody.ui;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.APIResponse;
import com.microsoft.playwright.Route;
import dev.custody.operations.schedule.ScheduledAction;
import dev.custody.support.Console;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Worker;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A form saves what a person saw and typed, and nothing else. */
class EditingConsoleTest {

    private final Api api = Server.shared().api();

    @Test
    void thePolicyDialogForgetsWhatWasCancelledAndOverwritesNothingNewer() {
        Worker worker = Worker.start("'retained': 50, 'interval': '1h'");
        try (Console console = Console.asAdmin()) {
            console.open(worker.url)
                    .press("Change the policy")
                    .fill("Retained", "1")
                    .press("Cancel");
            console.press("Change the policy");
            assertThat(console.field("Retained")).hasValue("50");

            api.put(worker.url, "{'checkpoints': {'retained': 80}}").ok();
            console.fill("Timeout", "20 min").press("Save").shows("#policy [role=alert]", "has changed since");
            console.press("Cancel").press("Change the policy");
            console.fill("Timeout", "20 min").fill("Interval", "").press("Save").notices("saved");
        }
        assertThat(api.get(worker.url).ok().get("checkpoints").toString())
                .contains("\"retained\":80", "\"timeout\":\"20m\"", "\"interval\":null");
    }

    @Test
    void aDialogThatOpensDuringARefreshWaitsForANewerOne() {
        Worker worker = Worker.start("'retained': 50");
        try (Console console = Console.asAdmin()) {
            List<Route> held = new ArrayList<>();
            console.open(worker.url).page.route("**" + worker.url, held::add);
            console.page.waitForCondition(() -> !held.isEmpty());
            APIResponse older = held.get(0).fetch();
            api.put(worker.url, "{'checkpoints': {'retained': 80}}").ok();

            console.press("Change the policy");
            held.get(0).fulfill(new Route.FulfillOptions().setResponse(older));
            console.page.waitForCondition(() -> held.size() > 1);
            held.get(1).resume();

            assertThat(console.field("Retained")).hasValue("80");
        }
    }

    @Test
    void aLowerRetainedSaysWhatItDeletesAndAsks() {
        Worker worker = Worker.start("'retained': 50");
        Worker.Done[] all = {worker.complete(), worker.complete(), worker.complete(), worker.complete()};
        api.put(worker.url + "/pins/best", Map.of("checkpoint", all[0].id())).ok();
        try (Console console = Console.asAdmin()) {
            console.open(worker.url).press("Change the policy").fill("Retained", "1");
            console.shows("[data-loss]", "deletes 2 checkpoints at once (from number 2 to 3)")
                    .isSound();
            console.press("Save").shows("#confirm", "deletes 2 checkpoints");
            console.page.locator("#confirm [value='']").click();
            worker.hasOnly(all);

            console.press("Save").page.locator("#confirm [value=yes]").click();
            console.notices("saved");
        }
        worker.hasOnly(all[0], all[3]);
    }

    /** A parameter without a field would be dropped by every save. */
    @Test
    void aSchedulesFormHasAFieldForEveryParameter() {
        try (Console console = Console.asAdmin()) {
            for (ScheduledAction<?> action : Server.shared().beans(ScheduledAction.class)) {
                console.open("/schedules?action=" + action.name());
                for (RecordComponent parameter : action.parametersType().getRecordComponents()) {
                    assertThat(console.page
                                    .locator("[name^='parameters." + parameter.getName() + "']")
                                    .count())
                            .as("fields for %s of %s", parameter.getName(), action.name())
                            .isPositive();
                }
            }
        }
    }
}
