package dev.custody.platform;

import static java.util.Objects.requireNonNullElse;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import org.springframework.web.context.request.async.DeferredResult;

/** Answers {@code ?wait=} requests. While one waits it holds neither a thread nor a connection to the database. */
@Component
public class LongPolls implements MeterBinder {

    private static final Duration MAX_WAIT = Duration.ofSeconds(60);
    private static final int READERS = 4;

    private final Set<Poll<?>> waiting = ConcurrentHashMap.newKeySet();
    private final ScheduledThreadPoolExecutor readers = new ScheduledThreadPoolExecutor(
            READERS,
            new ThreadFactoryBuilder()
                    .setNameFormat("long-poll-%d")
                    .setDaemon(true)
                    .build());
    private final Wakeups wakeups;
    private volatile boolean closing;

    LongPolls(Wakeups wakeups) {
        this.wakeups = wakeups;
        readers.setRemoveOnCancelPolicy(true);
    }

    /** Reads now and on each wake-up of the topic, and answers once the value is ready or the wait is over. */
    public <T> DeferredResult<T> await(String topic, @Nullable Duration wait, Supplier<T> read, Predicate<T> ready) {
        Duration limit = Fields.between("wait", requireNonNullElse(wait, Duration.ZERO), Duration.ZERO, MAX_WAIT);
        Poll<T> poll = new Poll<>(read, ready, limit);
        if (limit.isZero() || closing) {
            poll.look(true);
            return poll.answer;
        }
        // Subscribing comes before the first read, or a change between the two would go unseen.
        wakeups.subscribe(topic, poll);
        waiting.add(poll);
        Future<?> timeout = readers.schedule(() -> poll.look(true), limit.toMillis(), TimeUnit.MILLISECONDS);
        poll.answer.onCompletion(() -> {
            timeout.cancel(false);
            wakeups.unsubscribe(topic, poll);
            waiting.remove(poll);
        });
        poll.look(false);
        return poll.answer;
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        Gauge.builder("custody.long.polls", waiting::size)
                .description("Requests that are waiting on this node")
                .register(meters);
    }

    /** A graceful shutdown would otherwise sit out every wait. */
    @EventListener(ContextClosedEvent.class)
    void answerAll() {
        closing = true;
        waiting.forEach(poll -> readers.execute(() -> poll.look(true)));
    }

    private final class Poll<T> implements Runnable {

        private final Supplier<T> read;
        private final Predicate<T> ready;
        private final DeferredResult<T> answer;
        private final AtomicBoolean queued = new AtomicBoolean();

        Poll(Supplier<T> read, Predicate<T> ready, Duration limit) {
            this.read = read;
            this.ready = ready;
            // The container's own timeout is only a backstop for readers that are stuck on the database.
            this.answer = new DeferredResult<>(limit.plusSeconds(30).toMillis());
        }

        @Override
        public void run() {
            if (queued.compareAndSet(false, true)) {
                readers.execute(() -> {
                    queued.set(false);
                    look(false);
                });
            }
        }

        void look(boolean last) {
            if (answer.isSetOrExpired()) {
                return;
            }
            try {
                T value = read.get();
                if (last || ready.test(value)) {
                    answer.setResult(value);
                }
            } catch (RuntimeException e) {
                answer.setErrorResult(e);
            }
        }
    }
}
