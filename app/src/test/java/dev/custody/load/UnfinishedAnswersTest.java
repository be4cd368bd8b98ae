package dev.custody.load;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.custody.access.Visitor;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.TestDatabase;
import dev.custody.testkit.server.Worker;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.UncheckedIOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Either side can fail after an answer has begun. */
@ExtendWith(OutputCaptureExtension.class)
class UnfinishedAnswersTest {

    private static final Location ROOT = Location.of(Fixtures.directory());

    private static Server server;

    private final Api api = server.api();
    private final Worker worker = Worker.start(api, ROOT, "");

    @BeforeAll
    static void start() {
        server = Server.builder()
                .with(TestDatabase.create().settings())
                .with(Fixtures.root("disk", ROOT, true))
                .start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void aCallerThatHangsUpIsNoIncident(CapturedOutput log) {
        String files = worker.url + "/checkpoints/" + worker.completeWith(1000).id() + "/files?limit=1000";

        new RawRequest(api, "GET /api/v1" + files, RawRequest.TOKEN).close();

        await("the request to end").until(() -> listsOfFiles() > 0);
        assertThat(log).doesNotContain("Incident", "Broken pipe");
    }

    @ParameterizedTest
    @ValueSource(strings = {"min", "max"})
    void aDownloadThatFailsDoesNotPassForWhole(String firstOrLast, CapturedOutput log) {
        worker.completeWith(2100);
        String plan = api.result(api.post(worker.url + "/scans", "{}").expect(202))
                .get("plan")
                .asString();
        Visitor browser = Visitor.signedIn(api, Api.TOKEN);
        String download = "/plans/" + plan + "/files.csv";
        assertThat(browser.get("/console" + download).text()).contains("000000.sst", "002099.sst");

        server.jdbc().sql("""
                update plan_chunks set files = ''
                where plan_id = :plan::uuid and seq = (select %s(seq) from plan_chunks where plan_id = :plan::uuid)
                """.formatted(firstOrLast)).param("plan", plan).update();

        assertThatThrownBy(() -> browser.get("/console" + download)).isInstanceOf(UncheckedIOException.class);
        assertThatThrownBy(() -> api.get("/cleanup" + download)).isInstanceOf(UncheckedIOException.class);
        assertThat(log).contains("PlanChunk.decode");
    }

    private long listsOfFiles() {
        return server
                .bean(MeterRegistry.class)
                .find("http.server.requests")
                .tag("uri", "/api/v1/pipelines/{name}/checkpoints/{n}/files")
                .timers()
                .stream()
                .mapToLong(Timer::count)
                .sum();
    }
}
