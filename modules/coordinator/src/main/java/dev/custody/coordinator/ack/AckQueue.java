package dev.custody.coordinator.ack;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.custody.platform.Problem;
import dev.custody.registry.Ack;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.springframework.stereotype.Component;

/**
 * Commits acks that arrive together in one transaction. Each checkpoint has a lane for that, so a lone ack is not delayed,
 * and a thousand acks do not need a thousand commits.
 */
@Component
class AckQueue {

    private record Key(UUID job, long checkpoint) {}

    private final LoadingCache<Key, AckLane> lanes = Caffeine.newBuilder()
            .weakValues()
            .executor(Runnable::run)
            .build(key -> new AckLane(group -> commit(key.job(), key.checkpoint(), group)));
    private final Acknowledgements acknowledgements;

    AckQueue(Acknowledgements acknowledgements) {
        this.acknowledgements = acknowledgements;
    }

    /** Returns, or throws a refusal, only once all effects of the acks are durable. */
    Map<String, AckRequest.Outcome> submit(UUID job, long checkpoint, Map<String, Ack> acks) {
        AckRequest request = new AckRequest(acks);
        lanes.get(new Key(job, checkpoint)).pass(request);
        return request.answer();
    }

    private void commit(UUID job, long checkpoint, List<AckRequest> group) {
        RuntimeException failure = Problem.unavailable("BUSY", "The acks could not be stored. Send them again.");
        boolean committed = false;
        try {
            acknowledgements.commit(job, checkpoint, group);
            committed = true;
        } catch (RuntimeException e) {
            failure = e;
        } finally {
            // Answers are set before the commit, so a failed commit must replace them, even if it failed with an Error.
            if (!committed) {
                for (AckRequest request : group) {
                    request.fail(failure);
                }
            }
        }
    }
}
