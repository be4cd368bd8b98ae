package dev.custody.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.custody.client.Protocol.Ack;
import dev.custody.client.ScriptedCustody.Answer;
import dev.custody.client.ScriptedCustody.Request;
import java.net.URI;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RequestsTest {

    private static final String JOBS = "/pipelines/orders/jobs";
    private static final JobOptions ONE_TASK = new JobOptions(List.of("t0"));

    @AutoClose
    final ScriptedCustody custody = new ScriptedCustody();

    final CustodyClient client = custody.client(Duration.ofMinutes(1));

    @Test
    void aCreationIsRepeatedUnderOneKeyUntilItIsAnswered() {
        var answers = List.of(
                        Answer.LOST,
                        new Answer(503, "", Map.of("Retry-After", "1")),
                        Answer.ok(Map.of("id", "first")),
                        Answer.ok(Map.of("id", "second")))
                .iterator();
        custody.on(JOBS, request -> answers.next());
        long start = System.nanoTime();

        assertThat(client.startJob("orders", ONE_TASK).id()).isEqualTo("first");
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(1));
        assertThat(client.startJob("orders", ONE_TASK).id()).isEqualTo("second");

        List<String> keys =
                custody.requests(JOBS).stream().map(Request::idempotencyKey).toList();
        assertThat(keys).hasSize(4).doesNotContainNull();
        assertThat(keys.subList(0, 3)).containsOnly(keys.get(0)).doesNotContain(keys.get(3));
    }

    @Test
    void aRefusalIsNotRepeatedAndKeepsTheServersWords() {
        custody.on(JOBS, request -> Answer.problem(409, "ROOT_FROZEN", "Root default is frozen."));

        assertThatThrownBy(() -> client.startJob("orders", ONE_TASK))
                .hasMessage("Root default is frozen.")
                .hasFieldOrPropertyWithValue("code", "ROOT_FROZEN");
        assertThat(custody.requests(JOBS)).hasSize(1);
    }

    @Test
    void patienceRunsOutWithTheAddressAndTheCause() {
        custody.on(JOBS, request -> Answer.problem(503, "DATABASE_UNAVAILABLE", "The database is down."));

        assertThatThrownBy(() -> custody.client(Duration.ofMillis(200)).startJob("orders", ONE_TASK))
                .hasMessageContainingAll(custody.address().toString(), "The database is down.")
                .hasFieldOrPropertyWithValue("code", "UNREACHABLE");
    }

    @Test
    void anotherKindOfServerIsNotMistakenForCustody() {
        custody.on(JOBS, request -> Answer.ok("<html>Welcome</html>"));

        assertThatThrownBy(() -> client.startJob("orders", ONE_TASK)).hasMessageContaining("not as Custody would");
    }

    @Test
    void pausesDoubleUpToFiveSeconds() {
        assertThat(Retry.pause(1, Duration.ZERO).toMillis()).isBetween(50L, 100L);
        assertThat(Retry.pause(4, Duration.ZERO).toMillis()).isBetween(400L, 800L);
        assertThat(Retry.pause(1000, Duration.ZERO).toMillis()).isBetween(2500L, 5000L);
        assertThat(Retry.pause(1, Duration.ofDays(1))).isEqualTo(Duration.ofMinutes(1));
    }

    @Test
    void acksTooLargeForOneRequestAreSplit() {
        List<String> threeMegabytes = Collections.nCopies(3_000, "x".repeat(1000));
        Map<String, Ack> acks = new TreeMap<>();
        List.of("a", "b", "c").forEach(task -> acks.put(task, new Ack(List.of(), threeMegabytes, null, 1L, 0, null)));

        custody.api().ack(Job.from(Http.JSON.valueToTree(Map.of("id", "j"))), 2, acks, Retry.BRIEFLY);

        assertThat(custody.requests("/jobs/j/checkpoints/2/acks"))
                .extracting(request -> List.copyOf(request.body().path("acks").propertyNames()))
                .containsExactly(List.of("a", "b"), List.of("c"));
    }

    @Test
    void badSettingsAreRefusedWithoutQuotingSecrets() {
        assertThatThrownBy(() -> CustodyClient.builder(custody.address(), "s3cret\n"))
                .hasMessageContaining("token")
                .hasMessageNotContaining("s3cret");
        assertThatThrownBy(() -> CustodyClient.builder(URI.create("http://me:s3cret@127.0.0.1"), "token"))
                .hasMessageContaining("without a user")
                .hasMessageNotContaining("s3cret");
        assertThatThrownBy(() -> client.startJob("../holds", ONE_TASK)).hasMessageContaining("cannot name a pipeline");
    }
}
