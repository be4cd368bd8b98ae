package dev.custody.ui;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import dev.custody.platform.permission.Role;
import dev.custody.support.Console;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.TestToken;
import dev.custody.testkit.server.Worker;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a person has done in the console outlasts a refresh, a slow answer and the end of the session. */
class KeptActionsConsoleTest {

    private final Api api = Server.shared().api();

    @Test
    void aTokenIsRevokedUnderARefreshAndNeverIssuedUnseen() {
        TestToken token = TestToken.issue(api, Role.VIEWER);
        String longName = Fixtures.unique("0" + "w".repeat(100));
        try (Console console = Console.asAdmin()) {
            console.page.clock().install();
            console.open("/tokens?limit=1000")
                    .page
                    .locator("#revoke-" + token.name() + " button")
                    .click();
            api.post("/tokens", Map.of("name", longName, "role", "VIEWER")).ok();
            console.page.clock().fastForward(31_000);
            console.shows("#list", longName).press("Revoke").notices("revoked");
            token.api().get("/pipelines").expect(401);
            assertThat(console.page
                            .locator("#token-" + longName + " td")
                            .first()
                            .boundingBox()
                            .width)
                    .isLessThan(300);

            console.press("New token")
                    .fill("Name", Fixtures.unique("late"))
                    .fill("Lasts", "soon")
                    .press("Issue the token");
            console.shows("dialog[open] [role=alert]", "“Lasts”");
            assertThat(console.field("Lasts")).hasAttribute("aria-invalid", "true");
            assertThat(console.field("Lasts")).isFocused();
            console.isSound().fill("Lasts", "1h");

            List<Route> held = new ArrayList<>();
            console.page.route("**/console/tokens", held::add, new Page.RouteOptions().setTimes(1));
            console.press("Issue the token").page.waitForCondition(() -> !held.isEmpty());
            assertThat(console.button("Cancel")).isDisabled();
            // Some browsers let a second Escape close any dialog.
            console.page.evaluate("document.querySelector('dialog[open]').close()");
            held.get(0).resume();
            console.shows("dialog[open]", "is ready");
        }
    }

    @Test
    void aCheckOutlastsNewCheckpointsAndAPageOutlastsItsSession() {
        Worker worker = Worker.start("");
        worker.complete();
        TestToken token = TestToken.issue(api, Role.OPERATOR);
        try (Console console = Console.as(token.secret())) {
            console.open(worker.url).press("Check its files").shows("#check", "checkpoint 1 were in storage");
            console.shows("#restore-point .large", worker.complete().location())
                    .shows("#check", "checkpoint 1 were in storage");
            assertThat(console.button("Check its files")).isFocused();
            console.isSound();

            Server.shared()
                    .jdbc()
                    .sql("delete from spring_session where principal_name = ?")
                    .param(token.name())
                    .update();
            console.shows(".door", "Your session has ended").isSound();
            Page second = console.page.context().newPage();
            second.navigate(api.address() + "/console/schedules");

            console.signIn(token.secret()).shows("h1", worker.name);
            second.getByLabel("Token").fill(token.secret());
            second.getByLabel("Token").press("Enter");
            assertThat(second.locator("h1")).hasText("Schedules");
        }
    }
}
