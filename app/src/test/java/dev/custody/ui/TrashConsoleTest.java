package dev.custody.ui;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.custody.flink.Registered;
import dev.custody.storage.Location;
import dev.custody.support.Console;
import dev.custody.testkit.flink.FlinkSample;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import java.util.Set;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class TrashConsoleTest {

    @Test
    void undoesARetirementAndReleasesItsFiles() {
        try (Console console = Console.asAdmin();
                Registered flink = Registered.sample("c-claim", Server.DISK)) {
            Set<String> before = flink.stored();
            JsonNode plan = retire(flink);
            String files = Registered.orphans(plan) + " files";
            String row = "#trash-" + plan.get("id").asString();

            console.open("/plans/" + plan.get("id").asString()).press("Apply the plan");
            console.shows(
                            "dialog[open]",
                            files,
                            "checkpoints of Flink job " + FlinkSample.JOB_A,
                            "You can undo that until")
                    .isSound();
            console.acknowledge()
                    .press("Delete the orphans")
                    .shows("#outcome", "Moved " + files, "to the trash")
                    .isSound();
            console.open("/cleanup").shows("#figures", "In the trash").isSound();

            console.open("/trash")
                    .shows(row, flink.name, "checkpoints of Flink job", "in 6 days")
                    .isSound();
            console.page.locator(row).getByText("Undo").click();
            console.shows("dialog[open]", files).isSound().press("Put the files back");
            console.shows("#outcome", "Put back " + files);
            assertThat(flink.stored()).isEqualTo(before);

            console.follow("Open the plan")
                    .shows("h1", "Undone")
                    .shows("#history", "Kept from scans")
                    .isSound();
            assertThat(console.button("Undo").count()).isZero();
            console.open("/trash")
                    .follow("Put back and kept")
                    .shows(row, flink.name)
                    .isSound();
            console.page.locator(row).getByText("Release").click();
            console.press("Release the files").notices("released");
            assertThat(Registered.orphans(retire(flink))).isEqualTo(Registered.orphans(plan));
        }
    }

    @Test
    void putsOneFileBackAndPurgesTheRest() {
        try (Console console = Console.asAdmin();
                Registered flink = Registered.sample("c-claim", Server.DISK)) {
            Set<String> before = flink.stored();
            JsonNode plan = retire(flink);
            flink.apply(plan);
            Location file = Sets.difference(before, flink.stored()).stream()
                    .filter(path -> !path.endsWith("_metadata"))
                    .map(flink.home::resolve)
                    .findFirst()
                    .orElseThrow();

            console.open("/files?location=" + file)
                    .shows("#explanation", "Deleted", "can be put back until")
                    .isSound();
            console.press("Put back").shows("#outcome", "Put the file back");
            assertThat(Storage.exists(file)).isTrue();

            console.follow("Open the plan")
                    .press("Purge")
                    .shows("dialog[open]", "cannot be undone")
                    .isSound();
            console.press("Purge for good").shows("#outcome", "Purged " + (Registered.orphans(plan) - 1) + " files");
            console.follow("Open the plan").shows("#history", "Purged and freed");
            assertThat(console.button("Purge").count()).isZero();
        }
    }

    private static JsonNode retire(Registered flink) {
        return flink.scan("{'endedJobs': ['%s'], 'retireJobs': ['%<s']}".formatted(FlinkSample.JOB_A));
    }
}
