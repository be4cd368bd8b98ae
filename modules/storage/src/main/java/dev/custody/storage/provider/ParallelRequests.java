package dev.custody.storage.provider;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.custody.storage.Location;
import dev.custody.storage.StorageException;
import dev.custody.storage.StorageException.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Makes one request for each of many files, side by side. The threads end when idle, so there is nothing to close. */
public final class ParallelRequests {

    private static final int THREADS = 32;

    private final Location root;
    private final ExecutorService threads;

    public ParallelRequests(Location root, String threadName) {
        this(root, threadName, THREADS);
    }

    public ParallelRequests(Location root, String threadName, int threadCount) {
        this.root = root;
        this.threads = threads(threadName, threadCount);
    }

    /** A pool of the same kind, for a store that orders its requests itself. */
    public static ExecutorService threads(String name, int count) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                count,
                count,
                10,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                new ThreadFactoryBuilder()
                        .setNameFormat(name + "-%d")
                        .setDaemon(true)
                        .build());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** The answers that are not empty. The first failure is thrown, and calls off the requests that have yet to start. */
    public <S, T> List<T> answers(List<S> subjects, Function<S, Optional<T>> request) {
        if (subjects.size() == 1) {
            return request.apply(subjects.get(0)).stream().toList();
        }
        List<Future<Optional<T>>> pending = subjects.stream()
                .map(subject -> threads.submit(() -> request.apply(subject)))
                .toList();
        try {
            List<T> answers = new ArrayList<>();
            for (Future<Optional<T>> answer : pending) {
                answer.get().ifPresent(answers::add);
            }
            return answers;
        } catch (ExecutionException e) {
            throw e.getCause() instanceof StorageException cause
                    ? cause
                    : StorageException.cannot("reach", root, Kind.FAILED, String.valueOf(e.getCause()), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw StorageException.cannot("reach", root, Kind.FAILED, "the thread was interrupted", e);
        } finally {
            pending.forEach(answer -> answer.cancel(false));
        }
    }
}
