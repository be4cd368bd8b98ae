package dev.custody.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.support.Console;
import dev.custody.support.Server;
import dev.custody.testkit.flink.FlinkSample;
import java.util.Set;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class FlinkConsoleTest {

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
            console.press("Delete the orphans").shows("h1", "Apply", "Succeeded");
            assertThat(flink.stored())
                    .hasSize(before.size() - (int) Registered.orphans(plan))
                    .containsAll(claim.needs(FlinkSample.JOB_B + "/chk-8/_metadata"))
                    .noneMatch(path -> path.startsWith(FlinkSample.JOB_A) && path.endsWith("_metadata"));
        }
    }
}
