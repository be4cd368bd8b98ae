package dev.custody.coordinator.ack;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Where the requests for one checkpoint wait. One of them at a time leads, and commits for all that have come until then. */
final class AckLane {

    private enum Call {
        LEAD,
        LEAVE
    }

    private record Waiter(AckRequest request, CompletableFuture<Call> call) {}

    private final Consumer<List<AckRequest>> commit;

    /** The first one leads. Its group stays here until the commit has ended. */
    private final List<Waiter> waiting = new ArrayList<>();

    AckLane(Consumer<List<AckRequest>> commit) {
        this.commit = commit;
    }

    /** Returns once the commit of the request's group has ended, on this thread or on another. */
    void pass(AckRequest request) {
        if (enter(request).join() == Call.LEAVE) {
            return;
        }
        List<Waiter> group = allSoFar();
        try {
            commit.accept(Lists.transform(group, Waiter::request));
        } finally {
            // In this order, the database works on the next group while the answers of this one are written.
            handOverAfter(group);
            group.forEach(waiter -> waiter.call().complete(Call.LEAVE));
        }
    }

    private synchronized CompletableFuture<Call> enter(AckRequest request) {
        Waiter waiter = new Waiter(request, new CompletableFuture<>());
        waiting.add(waiter);
        if (waiting.size() == 1) {
            waiter.call().complete(Call.LEAD);
        }
        return waiter.call();
    }

    private synchronized List<Waiter> allSoFar() {
        return List.copyOf(waiting);
    }

    private synchronized void handOverAfter(List<Waiter> group) {
        waiting.subList(0, group.size()).clear();
        if (!waiting.isEmpty()) {
            waiting.get(0).call().complete(Call.LEAD);
        }
    }
}
