package dev.custody.example;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.custody.client.Worker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDBException;

/**
 * The threads of the word count: one reads words into the shards' queues, and one for each shard counts them. They
 * change the state only in the worker's steps, and wait only outside them.
 */
final class Counting {

    private static final int READ_BATCH = 1024;
    private static final int COUNT_BATCH = 16_384;
    private static final int QUEUE_LIMIT = 4 * COUNT_BATCH;

    /** A shard lets words gather, so that a common word costs one write for many sightings. */
    private static final long GATHER_MILLIS = 100;

    private final Worker worker;
    private final Input input;
    private final Counts counts;
    private final Progress progress;
    private volatile boolean reading = true;

    Counting(Worker worker, Input input, Counts counts, Progress progress) {
        this.worker = worker;
        this.input = input;
        this.counts = counts;
        this.progress = progress;
    }

    /** True when every word is counted, and false if the worker stopped first. */
    boolean run(@Nullable Integer wordsPerSecond) throws IOException, InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<Future<Boolean>> shards = new ArrayList<>();
            counts.shards().forEach(shard -> shards.add(threads.submit(() -> count(shard))));
            read(wordsPerSecond);
            reading = false;
            boolean done = input.isExhausted();
            for (Future<Boolean> shard : shards) {
                done &= shard.get();
            }
            return done;
        } finally {
            threads.shutdownNow();
        }
    }

    private void read(@Nullable Integer wordsPerSecond) throws IOException, InterruptedException {
        int batch = wordsPerSecond == null ? READ_BATCH : Math.max(1, Math.min(READ_BATCH, wordsPerSecond / 50));
        while (!input.isExhausted()) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            long start = System.nanoTime();
            long before = input.words();
            boolean room =
                    counts.shards().stream().allMatch(shard -> shard.queue().size() < QUEUE_LIMIT);
            if (!worker.step(() -> enqueue(room ? batch : 0))) {
                return;
            }
            progress.reading();
            if (!room) {
                TimeUnit.MILLISECONDS.sleep(5);
            } else if (wordsPerSecond != null) {
                long due = TimeUnit.SECONDS.toNanos(input.words() - before) / wordsPerSecond;
                TimeUnit.NANOSECONDS.sleep(due - (System.nanoTime() - start));
            }
        }
    }

    private void enqueue(int wanted) throws IOException {
        for (String word : input.read(wanted)) {
            counts.shardOf(word).queue().add(word);
        }
    }

    private boolean count(Shard shard) throws RocksDBException, InterruptedException {
        while (reading || !shard.queue().isEmpty()) {
            if (reading && shard.queue().size() < COUNT_BATCH) {
                TimeUnit.MILLISECONDS.sleep(GATHER_MILLIS);
            }
            boolean ran = worker.step(() -> {
                List<String> words = new ArrayList<>();
                shard.queue().drainTo(words, COUNT_BATCH);
                shard.add(words.stream().collect(groupingBy(identity(), counting())));
            });
            if (!ran) {
                return false;
            }
        }
        return true;
    }
}
