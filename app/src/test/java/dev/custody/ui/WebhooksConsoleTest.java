package dev.custody.ui;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.support.Console;
import dev.custody.testkit.WebhookReceiver;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class WebhooksConsoleTest {

    @Test
    void anAdminSetsUpAWebhookTestsItAndSeesItsReceiverComeBack() throws IOException {
        String name = Fixtures.unique("hook");
        try (Console console = Console.asAdmin();
                WebhookReceiver receiver = new WebhookReceiver()) {
            receiver.answer(503);
            console.open("/webhooks").press("New webhook");
            console.fill("Name", name)
                    .fill("URL", receiver.url())
                    .fill("Secret", "hidden-secret")
                    .fill("Only these", name);
            console.isSound().press("Save").shows("#deliveries", "Nothing has been sent");

            console.press("Send a test").shows("#deliveries", "webhook.test", "Pending", "answered 503");
            console.shows("h1", "Failing").isSound();
            assertThat(console.page.content()).doesNotContain("hidden-path", "hidden-secret");
            console.open("/webhooks")
                    .shows("#webhook-" + name, "Failing")
                    .isSound()
                    .follow(name);

            receiver.answer(200);
            console.press("Edit").field("job.ended").uncheck();
            console.press("Save")
                    .notices("saved")
                    .shows("#settings", "JSON, signed", "alert.cleared, savepoint.completed");
            console.shows("#deliveries", "Delivered").shows("h1", "Active");

            console.press("Remove").press("Remove").notices("removed");
            Server.shared().api().get("/webhooks/" + name).refused(404, "UNKNOWN_WEBHOOK");
        }
    }
}
