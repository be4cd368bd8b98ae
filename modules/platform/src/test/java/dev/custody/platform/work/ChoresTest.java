package dev.custody.platform.work;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.custody.platform.Problem;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.StaticListableBeanFactory;

class ChoresTest {

    private static final int WORKERS = 4;

    private final Queue<Runnable> work = new ConcurrentLinkedQueue<>();
    private final Semaphore emptyPasses = new Semaphore(0);
    private final AtomicInteger heldWork = new AtomicInteger(3);
    private final Wakeups wakeups = new Wakeups(null, null) {
        @Override
        public void subscribe(String topic, Runnable subscriber) {
            wake = subscriber;
        }
    };
    private final Semaphore looks = new Semaphore(0);
    private final Lookout lookout = new Lookout(null) {
        @Override
        Set<String> finding(List<String> queries) {
            looks.release();
            return answer.get();
        }
    };
    private volatile Supplier<Set<String>> answer = Set::of;
    private Runnable wake;
    private Chores chores;

    @BeforeEach
    void startIdleWorkers() throws InterruptedException {
        start();
        assertThat(emptyPasses.tryAcquire(30, SECONDS)).isTrue();
    }

    private void start() {
        StaticListableBeanFactory beans = new StaticListableBeanFactory();
        beans.addBean("chore", new Chore("chore", Duration.ofHours(1), WORKERS, this::pass));
        beans.addBean("held", new Chore("held", Duration.ofMillis(1), 1, () -> heldWork.decrementAndGet() > 0));
        chores = new Chores(
                beans.getBeanProvider(Chore.class), beans.getBeanProvider(Chore.Group.class), wakeups, lookout);
        chores.hold("held"::equals);
        chores.start();
    }

    @AfterEach
    void stop() {
        chores.stop();
    }

    @Test
    void onePieceOfWorkWakesOneWorker() throws InterruptedException {
        work.add(() -> {});

        wake.run();

        assertThat(emptyPasses.tryAcquire(30, SECONDS)).isTrue();
        assertThat(work).isEmpty();
        assertThat(emptyPasses.tryAcquire(1, SECONDS)).isFalse();
    }

    @Test
    void aBacklogCallsEveryWorker() throws InterruptedException {
        CountDownLatch together = new CountDownLatch(WORKERS);
        work.add(() -> {});
        work.add(() -> {});
        for (int worker = 0; worker < WORKERS; worker++) {
            work.add(() -> {
                together.countDown();
                Uninterruptibles.awaitUninterruptibly(together);
            });
        }
        // The first worker of the set-up may not be back from its pass yet, and would miss the call.
        chores.stop();

        start();

        assertThat(together.await(30, SECONDS)).isTrue();
    }

    @Test
    void idleWorkersLookOnceInAPeriodBetweenThemThoughOneIsStuck() {
        Duration period = Duration.ofMillis(50);
        AtomicInteger passes = new AtomicInteger();
        CompletableFuture<Void> tenLooks = new CompletableFuture<>();
        StaticListableBeanFactory beans = new StaticListableBeanFactory();
        beans.addBean("idle", new Chore("idle", period, WORKERS, () -> {
            int look = passes.incrementAndGet() - 1;
            if (look == 1) {
                tenLooks.join();
            } else if (look == 10) {
                tenLooks.complete(null);
            }
            return false;
        }));
        Chores idle = new Chores(
                beans.getBeanProvider(Chore.class), beans.getBeanProvider(Chore.Group.class), wakeups, lookout);
        Stopwatch running = Stopwatch.createStarted();

        idle.start();
        try {
            assertThat(tenLooks).succeedsWithin(30, SECONDS);
            assertThat(running.elapsed()).isGreaterThanOrEqualTo(period.multipliedBy(10));
        } finally {
            idle.stop();
        }
    }

    @Test
    void aChoreDozesUntilItsQueryFindsARowOrCannotBeAsked() throws InterruptedException {
        Semaphore passes = new Semaphore(0);
        Semaphore reports = new Semaphore(0);
        StaticListableBeanFactory beans = new StaticListableBeanFactory();
        beans.addBean(
                "work",
                Chore.every("work", Duration.ofMillis(10), passes::release).whileAny("due"));
        beans.addBean(
                "report",
                Chore.every("report", Duration.ofMillis(10), reports::release).whileOthersWork(Duration.ofHours(1)));
        Chores dozing = new Chores(
                beans.getBeanProvider(Chore.class), beans.getBeanProvider(Chore.Group.class), wakeups, lookout);
        Supplier<Set<String>> found = () -> Set.of("due");
        Supplier<Set<String>> unanswered = () -> {
            throw Problem.unavailable("DATABASE_UNAVAILABLE", "The database is away.");
        };

        dozing.start();
        try {
            for (Supplier<Set<String>> rousing : List.of(found, unanswered)) {
                answer = Set::of;
                looks.drainPermits();
                assertThat(looks.tryAcquire(2, 30, SECONDS)).isTrue();
                passes.drainPermits();
                reports.drainPermits();
                assertThat(passes.tryAcquire(300, MILLISECONDS)).isFalse();
                assertThat(reports.availablePermits()).isZero();

                answer = rousing;

                assertThat(passes.tryAcquire(5, 20, SECONDS)).isTrue();
                assertThat(reports.tryAcquire(5, 20, SECONDS)).isTrue();
            }
        } finally {
            dozing.stop();
        }
    }

    @Test
    void aChoreMakesOneMorePassBeforeItDozes() throws InterruptedException {
        Semaphore passes = new Semaphore(0);
        ScheduledExecutorService threads = Executors.newScheduledThreadPool(2);
        ChoreLoop loop = new ChoreLoop(Chore.every("report", Duration.ofMillis(10), passes::release), threads, threads);
        try {
            // The first pass has been called, and cannot end before the work has.
            synchronized (loop) {
                loop.start();
                loop.setNeeded(false);
            }

            assertThat(passes.tryAcquire(2, 30, SECONDS)).isTrue();
            assertThat(passes.tryAcquire(200, MILLISECONDS)).isFalse();
        } finally {
            loop.stop();
            threads.shutdownNow();
        }
    }

    @Test
    void aHeldChoreRunsOnlyByHandAndThenUntilItHasNoWork() {
        assertThat(heldWork).hasValue(3);

        chores.runByHand("held"::equals);

        assertThat(heldWork).hasValue(0);
        assertThatThrownBy(() -> chores.runByHand("hold"::equals)).hasMessageContaining("There are [chore, held]");
    }

    @Test
    void aRunByHandWaitsForThePassThatIsUnderWay() {
        CompletableFuture<Void> begun = new CompletableFuture<>();
        CompletableFuture<Void> mayEnd = new CompletableFuture<>();
        work.add(() -> {
            begun.complete(null);
            mayEnd.join();
        });
        wake.run();
        assertThat(begun).succeedsWithin(30, SECONDS);

        CompletableFuture<Void> byHand = CompletableFuture.runAsync(() -> chores.runByHand("chore"::equals));

        assertThat(byHand).failsWithin(Duration.ofMillis(200)).withThrowableOfType(TimeoutException.class);
        mayEnd.complete(null);
        assertThat(byHand).succeedsWithin(30, SECONDS);
    }

    private boolean pass() {
        Runnable next = work.poll();
        if (next == null) {
            emptyPasses.release();
            return false;
        }
        next.run();
        return true;
    }
}
