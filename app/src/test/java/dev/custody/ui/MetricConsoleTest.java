package dev.custody.ui;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.support.Console;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Worker;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetricConsoleTest {

    private final Api api = Server.shared().api();

    @Test
    void thePipelinesPageChartsTheMetricAndItsPolicySaysWhatAChangeDeletes() {
        Worker worker = Worker.start("'retained': 20");
        List<String> losses = List.of("2.4", "1.5", "0.9", "0.41", "0.6", "NaN", "0.52", "0.7", "null", "0.66");
        for (int at = 0; at < losses.size(); at++) {
            String trigger = "{'step': %d, 'metrics': {'val/loss': %s, '<b>f1&': %d}}"
                    .formatted(1000 * (at + 1), losses.get(at), at);
            worker.complete(api.post(worker.jobUrl() + "/checkpoints", trigger).expect(201));
        }
        api.put(worker.url + "/pins/warm", Map.of("checkpoint", 2)).ok();
        try (Console console = Console.asAdmin()) {
            console.open(worker.url)
                    .press("Change the policy")
                    .fill("Retained", "1")
                    .fill("Metric", "val/loss");
            console.press("Save").shows("#policy [role=alert]", "Mode", "is required");
            console.page.locator("#policy select").selectOption("MIN");
            console.fill("Keep every Nth step", "5000")
                    .shows("[data-loss]", "deletes 5 checkpoints")
                    .isSound();
            console.press("Save").page.locator("#confirm [value=yes]").click();

            console.notices("saved")
                    .shows(
                            "#metric",
                            "val/loss by step",
                            "among the best by val/loss",
                            "the pin warm",
                            "every 5000 steps",
                            "awaits its score")
                    .shows("#settings", "The 1 with the lowest val/loss")
                    .isSound();
            assertThat(console.page.locator("#metric circle").count()).isEqualTo(10);
            assertThat(console.page.locator("#metric circle.mark-RELEASED").count())
                    .isEqualTo(5);
            assertThat(console.page.locator("#metric circle.mark-BEST").textContent())
                    .contains("step 4,000: 0.41");
            console.follow("<b>f1&").shows("#metric h2", "<b>f1& by step");
            console.open(worker.url + "/checkpoints/4")
                    .shows("#facts", "4,000", "val/loss: 0.41", "among the best")
                    .isSound();

            console.open(worker.url).press("Change the policy").fill("Metric", "");
            console.shows("[data-loss]", "deletes 2 checkpoints at once (from number 4 to 9)");
            console.press("Save").page.locator("#confirm [value=yes]").click();
            console.notices("saved");
        }
        assertThat(api.items(worker.url + "/checkpoints?released=false"))
                .extracting(kept -> kept.get("id").asInt())
                .containsExactly(10, 5, 2);
    }
}
