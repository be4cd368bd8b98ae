package dev.custody.coordinator.ack;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class AckLaneTest {

    private final List<List<AckRequest>> groups = new CopyOnWriteArrayList<>();
    private final List<Throwable> thrown = new CopyOnWriteArrayList<>();
    private final Semaphore commits = new Semaphore(0);

    private record Sent(AckRequest request, Thread thread) {}

    @Test
    void thoseThatComeDuringACommitShareTheNextAndLeaveOnlyAfterIt() {
        AckLane lane = new AckLane(this::commit);
        Sent first = send(lane);
        await("the first commit").until(groups::size, size -> size == 1);
        Sent second = send(lane);
        Sent third = send(lane);
        assertThat(groups).hasSize(1);

        commits.release();
        awaitReturn(first);
        await("the second commit").until(groups::size, size -> size == 2);
        await("the follower to stay").during(Duration.ofMillis(200)).until(third.thread()::isAlive);

        commits.release();
        awaitReturn(second);
        awaitReturn(third);
        Sent alone = send(lane);
        commits.release();
        awaitReturn(alone);
        assertThat(groups)
                .containsExactly(
                        List.of(first.request()), List.of(second.request(), third.request()), List.of(alone.request()));
    }

    @Test
    void aCommitThatThrowsStrandsNobody() {
        AckLane lane = new AckLane(group -> {
            commit(group);
            throw new StackOverflowError();
        });
        Sent first = send(lane);
        await("the first commit").until(groups::size, size -> size == 1);
        List<Sent> all = List.of(first, send(lane), send(lane));

        commits.release(2);

        all.forEach(AckLaneTest::awaitReturn);
        assertThat(groups).map(List::size).containsExactly(1, 2);
        assertThat(thrown).hasSize(2).hasOnlyElementsOfType(StackOverflowError.class);
    }

    private void commit(List<AckRequest> group) {
        groups.add(List.copyOf(group));
        commits.acquireUninterruptibly();
    }

    private Sent send(AckLane lane) {
        AckRequest request = new AckRequest(Map.of());
        Thread thread = new Thread(() -> lane.pass(request));
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((ended, failure) -> thrown.add(failure));
        thread.start();
        await("the request to wait").until(thread::getState, Thread.State.WAITING::equals);
        return new Sent(request, thread);
    }

    private static void awaitReturn(Sent sent) {
        await("the request to return").until(sent.thread()::isAlive, alive -> !alive);
    }
}
