package dev.custody.platform.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.custody.platform.Fields;
import dev.custody.platform.Problem;
import dev.custody.platform.work.Wakeups;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.context.request.async.DeferredResult;
import tools.jackson.databind.json.JsonMapper;

/**
 * Answers {@code ?wait=} requests. A waiting request holds neither a thread nor a connection to the database. The first few
 * hundred stay open, further ones are {@linkplain ParkedAnswer parked}, and past those a caller is told to come back.
 */
@Component
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for what is chained to an outcome.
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
    private final JsonMapper json;
    private final Semaphore open;
    private final Semaphore parked;
    private volatile boolean closing;

    LongPolls(Wakeups wakeups, JsonMapper json, RequestCapacity capacity) {
        this.wakeups = wakeups;
        this.json = json;
        this.open = new Semaphore(capacity.openPolls());
        this.parked = new Semaphore(capacity.parkedPolls());
        readers.setRemoveOnCancelPolicy(true);
        readers.setKeepAliveTime(30, TimeUnit.SECONDS);
        readers.allowCoreThreadTimeOut(true);
    }

    /**
     * Reads now and on each wake-up of the topic, and answers once the value is ready or the wait is over.
     *
     * @return what the route must return; null if the request was parked, so that Spring no longer answers it
     */
    public <T> @Nullable DeferredResult<T> await(
            String topic, @Nullable Duration wait, Supplier<T> read, Predicate<T> ready) {
        Duration limit = requireWait(wait);
        Poll<T> poll = new Poll<>(read, ready);
        if (limit.isZero() || closing) {
            poll.look(true);
        } else {
            start(poll, topic, limit);
        }
        if (poll.outcome.isDone()) {
            return deferred(poll, limit);
        }
        if (open.tryAcquire()) {
            DeferredResult<T> answer = deferred(poll, limit);
            answer.onCompletion(() -> {
                open.release();
                poll.outcome.cancel(false);
            });
            return answer;
        }
        park(poll);
        return null;
    }

    /** For a route that has an effect before it waits, and must refuse a wrong {@code wait} first. */
    public static Duration requireWait(@Nullable Duration wait) {
        return Fields.between("wait", requireNonNullElse(wait, Duration.ZERO), Duration.ZERO, MAX_WAIT);
    }

    private void start(Poll<?> poll, String topic, Duration limit) {
        // Subscribing comes before the first read, or a change between the two would go unseen.
        wakeups.subscribe(topic, poll);
        waiting.add(poll);
        Future<?> timeout = readers.schedule(() -> poll.look(true), limit.toMillis(), TimeUnit.MILLISECONDS);
        poll.outcome.whenComplete((value, failure) -> {
            timeout.cancel(false);
            wakeups.unsubscribe(topic, poll);
            waiting.remove(poll);
        });
        // A shutdown that has just begun may have passed over this poll.
        poll.look(closing);
    }

    private static <T> DeferredResult<T> deferred(Poll<T> poll, Duration limit) {
        // The container's own timeout is only a backstop for readers that are stuck on the database.
        DeferredResult<T> answer = new DeferredResult<>(limit.plusSeconds(30).toMillis());
        poll.outcome.whenComplete((value, failure) -> {
            if (failure == null) {
                answer.setResult(value);
            } else {
                answer.setErrorResult(failure);
            }
        });
        return answer;
    }

    private void park(Poll<?> poll) {
        var exchange = (ServletRequestAttributes) RequestContextHolder.currentRequestAttributes();
        if (!ParkedAnswer.isPossibleFor(exchange.getRequest()) || !parked.tryAcquire()) {
            poll.outcome.cancel(false);
            throw Problem.unavailable("BUSY", "This node holds as many long polls as it can. Ask again shortly.");
        }
        poll.outcome.whenComplete((value, failure) -> parked.release());
        try {
            ParkedAnswer answer = ParkedAnswer.takeOver(
                    exchange.getRequest(), requireNonNull(exchange.getResponse()), () -> poll.outcome.cancel(false));
            // The 200 has been sent, so after a failure the caller gets the last value. Its next request meets the
            // failure.
            poll.outcome.whenComplete((value, failure) -> answer.send(json.writeValueAsBytes(poll.latest)));
        } catch (IOException | ServletException e) {
            poll.outcome.cancel(false);
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        Gauge.builder("custody.long.polls", waiting::size)
                .description("Requests that are waiting on this node")
                .register(meters);
    }

    /** Answers every poll at shutdown, which would otherwise last until the longest wait was over. */
    @EventListener(ContextClosedEvent.class)
    void answerAll() {
        closing = true;
        waiting.forEach(poll -> readers.execute(() -> poll.look(true)));
    }

    private final class Poll<T> implements Runnable {

        private final Supplier<T> read;
        private final Predicate<T> ready;
        private final CompletableFuture<T> outcome = new CompletableFuture<>();
        private final AtomicBoolean queued = new AtomicBoolean();
        private volatile @Nullable T latest;

        Poll(Supplier<T> read, Predicate<T> ready) {
            this.read = read;
            this.ready = ready;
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

        /** Synchronized, so that a slow read cannot replace the outcome with an older value. */
        synchronized void look(boolean last) {
            if (outcome.isDone()) {
                return;
            }
            try {
                T value = read.get();
                latest = value;
                if (last || ready.test(value)) {
                    outcome.complete(value);
                }
            } catch (RuntimeException | Error e) {
                outcome.completeExceptionally(e);
            }
        }
    }
}
