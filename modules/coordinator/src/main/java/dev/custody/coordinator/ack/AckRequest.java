package dev.custody.coordinator.ack;

import static java.util.Objects.requireNonNull;

import dev.custody.registry.Ack;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One request's acks, which are accepted all together or not at all, and the answer that the request's thread waits
 * for.
 */
final class AckRequest {

    enum Outcome {
        ACCEPTED,
        DUPLICATE
    }

    private final Map<String, Ack> acks;
    private final Map<String, Long> digests = new HashMap<>();
    private @Nullable Supplier<Map<String, Outcome>> answer;

    /** Digests are worked out here, on the request's own thread and before any lock. */
    AckRequest(Map<String, Ack> acks) {
        this.acks = acks;
        acks.forEach((task, ack) -> digests.put(task, ack.digest()));
    }

    Map<String, Ack> acks() {
        return acks;
    }

    long digest(String task) {
        return requireNonNull(digests.get(task));
    }

    void succeed(Map<String, Outcome> outcomes) {
        answer = () -> outcomes;
    }

    void fail(RuntimeException failure) {
        answer = () -> {
            throw failure;
        };
    }

    Map<String, Outcome> answer() {
        return requireNonNull(answer).get();
    }
}
