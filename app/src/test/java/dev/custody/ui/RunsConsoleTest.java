package dev.custody.ui;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.cli.CustodyCommandLine;
import dev.custody.cli.terminal.Printer;
import dev.custody.cli.terminal.Terminal;
import dev.custody.support.Console;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.Worker;
import java.io.BufferedReader;
import java.io.PrintWriter;
import java.io.Reader;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class RunsConsoleTest {

    private final Server server = Server.shared();
    private final Worker worker = Worker.start("");

    @Test
    void showsWhichTaskIsSilentAndSetsThePolicyThatEndsItsJob() {
        worker.startJob(Map.of("supersede", true, "heartbeatTimeout", "2m"));
        server.jdbc()
                .sql(
                        "update task_heartbeats set silent_since = silent_since - interval '1 hour' where job_id = ?::uuid")
                .param(worker.jobId())
                .update();
        worker.api.post(worker.jobUrl() + "/heartbeat", "{'task': 't0'}").ok();

        try (Console console = Console.asAdmin()) {
            console.open(worker.jobUrl())
                    .shows("#heartbeats tbody tr:first-child", "t1", "Silent", "Never")
                    .isSound();
            console.open(worker.url)
                    .press("Change the policy")
                    .fill("End silent jobs after", "10m")
                    .isSound();
            console.press("Save").shows("main dl:has-text('Retained')", "End silent jobs after");
        }
        await("the job to fail").until(worker::jobStatus, "FAILED"::equals);
        worker.startJob(Map.of());
        worker.endJob();
    }

    @Test
    @Tag("slow")
    void schedulesAThinningAndAppliesAndUndoesThePlanOfTheCommandLine() {
        worker.complete();
        Worker.Done last = worker.complete();
        worker.endJob();
        assertThat(thin("--older-than", "0s")).contains("--even-without-best", "nothing to delete");
        assertThat(thin("--older-than", "0s", "--even-without-best", "--dry-run"))
                .contains("The run loses", "checkpoint 1");
        String plan = worker.api
                .items("/cleanup/plans?subject=" + worker.name)
                .get(0)
                .get("id")
                .asString();

        try (Console console = Console.asAdmin()) {
            console.open("/plans/" + plan)
                    .shows("h1", "Thinning")
                    .shows("#loss", "Checkpoint 1")
                    .isSound();
            console.press("Apply the plan").press("Delete the orphans").shows("#outcome", "Moved 3 files");
            worker.hasOnly(last);
            console.open("/plans/" + plan)
                    .press("Undo")
                    .shows("dialog[open]", "each with a pin")
                    .isSound();
            console.press("Put the files back")
                    .shows("#outcome", "Listed 1 checkpoint again")
                    .isSound();

            console.open(worker.url)
                    .follow("Schedule thinning")
                    .fill("Name", worker.name)
                    .fill("Every", "1d")
                    .fill("Older than", "90d");
            console.isSound().press("Save").notices("saved");
        }
        assertThat(worker.api
                        .get("/schedules/" + worker.name)
                        .ok()
                        .at("/parameters/olderThan")
                        .asString())
                .isEqualTo("90d");
        worker.api.delete("/schedules/" + worker.name).ok();
    }

    @Test
    @Tag("slow")
    void anUndoThatBringsBackABrokenCheckpointSaysSo() {
        String shared = worker.complete().paths().iterator().next();
        JsonNode last = worker.trigger();
        worker.ack(last, "t0", Map.of("reuse", List.of(shared))).ok();
        worker.ackOneFile(last, "t1");
        worker.completed(last);
        worker.endJob();
        thin("--older-than", "0s", "--even-without-best", "--yes");
        String plan = worker.api
                .items("/cleanup/plans?subject=" + worker.name)
                .get(0)
                .get("id")
                .asString();
        Storage.remove(worker.home.resolve(shared));

        try (Console console = Console.asAdmin()) {
            console.open("/plans/" + plan)
                    .press("Undo")
                    .press("Put the files back")
                    .shows("#outcome", "1 checkpoint cannot be restored")
                    .isSound();
        }
        assertThat(custody(1, Stream.of("plans", "undo", plan))).contains("cannot be restored");
        worker.api.delete(worker.url + "/pins/undone-1").ok();
        worker.api.result(worker.api.delete(worker.url).expect(202));
    }

    private String thin(String... options) {
        return custody(0, Stream.concat(Stream.of("thin", worker.name), Stream.of(options)));
    }

    private String custody(int status, Stream<String> arguments) {
        StringWriter printed = new StringWriter();
        Printer printer = new Printer(new PrintWriter(printed));
        Map<String, String> environment =
                Map.of("CUSTODY_URL", worker.api.address().toString(), "CUSTODY_TOKEN", Api.TOKEN);
        Terminal terminal =
                new Terminal(printer, printer, new BufferedReader(Reader.nullReader()), false, false, environment);
        assertThat(CustodyCommandLine.run(terminal, arguments.toArray(String[]::new))
                        .status())
                .as("%s", printed)
                .isEqualTo(status);
        return printed.toString();
    }
}
