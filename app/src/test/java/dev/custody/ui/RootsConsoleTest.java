package dev.custody.ui;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.storage.Location;
import dev.custody.support.Console;
import dev.custody.testkit.Api;
import dev.custody.testkit.s3.S3Fault;
import dev.custody.testkit.s3.S3Server;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.TestDatabase;
import dev.custody.testkit.server.Worker;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** On a server of its own, since it starts empty and ends with a reconcile. */
@Tag("slow")
class RootsConsoleTest {

    @Test
    void retriesFailedDeletionsAndReconcilesAFrozenRoot() {
        Console.requireBrowser();
        Location root = Fixtures.s3().newBucket();
        try (Server server =
                        Server.start(List.of(TestDatabase.create().settings(), Fixtures.root("state", root, true)));
                Console console = new Console(server.api().address().toString())) {
            console.open("")
                    .signIn(Api.TOKEN)
                    .shows("#start", "Create a pipeline")
                    .isSound();
            console.follow("Create a pipeline")
                    .press("New pipeline")
                    .fill("Name", "orders")
                    .press("Create")
                    .shows("h1", "orders");

            Worker worker = Worker.start(server.api(), root, "'retained': 1");
            worker.complete();
            Worker.Done kept;
            try (S3Fault ignored =
                    Fixtures.s3().on(S3Server.Kind.DELETE_OBJECTS, worker.home).failKeys("AccessDenied")) {
                kept = worker.complete();
                console.open("")
                        .follow("deletions")
                        .shows("#failures", "AccessDenied")
                        .isSound();
            }
            console.press("Retry all now").notices("tried again");
            worker.hasOnly(kept);

            console.page.locator("#root-state button").click();
            console.notices("paused")
                    .shows("#root-state", "Paused")
                    .press("Resume")
                    .notices("resumed")
                    .shows("#root-state", "Active");

            Storage.remove(root.resolve("_custody/fence.json"));
            console.open(worker.url).press("Check its files").shows("#restore-point", "Root frozen");
            console.open("")
                    .follow("state")
                    .page
                    .locator("#root-state [action$=pause] button")
                    .click();
            console.notices("paused").shows("#root-state", "Frozen", "Paused").isSound();
            console.press("Reconcile").press("Reconcile").shows("h1", "Succeeded");
            console.shows("#reconciled", worker.name, kept.location())
                    .shows("#figures", "Plans in the trash")
                    .isSound();
            assertThat(server.api().get("/roots/state").ok().get("state").asString())
                    .isEqualTo("PAUSED");
        }
    }
}
