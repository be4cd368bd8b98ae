package dev.custody.cleanup;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.custody.cleanup.plan.PlanChunk;
import dev.custody.cleanup.plan.PlanStore;
import dev.custody.cleanup.undo.KeptFiles;
import dev.custody.platform.work.Background;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.Roots;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Takes a scan's verdicts one at a time, from one thread, and stores them in bounded memory. A file that a person has put back is never an orphan. */
public final class PlanWriter {

    private static final int MAX_BUFFERED_FILES = 20 * PlanChunk.MAX_FILES;
    private static final int MAX_CHUNKS_UNDER_WAY = 8;

    private record Key(
            Verdict verdict,
            int stage,
            @Nullable Location pruneBelow,
            @Nullable Root root) {}

    private final Map<Key, List<PlanFile>> buffers = new LinkedHashMap<>();
    private final Map<Verdict, Plan.Total> totals = new EnumMap<>(Verdict.class);
    private final Map<Location, Map<Verdict, Long>> bytesByRoot = new HashMap<>();
    private final Deque<CompletableFuture<Void>> underWay = new ArrayDeque<>();
    private final Executor background = backgroundThreads();
    private final UUID plan;
    private final List<Location> directories;
    private final PlanStore store;
    private final KeptFiles kept;
    private final Roots roots;
    private @Nullable Object details;
    private int buffered;
    private int chunks;

    PlanWriter(UUID plan, List<Location> directories, PlanStore store, KeptFiles kept, Roots roots) {
        this.plan = plan;
        this.directories = directories;
        this.store = store;
        this.kept = kept;
        this.roots = roots;
        for (Verdict verdict : Verdict.values()) {
            totals.put(verdict, Plan.Total.NONE);
        }
    }

    /** One compresses while the other waits for its commit. They end by themselves, since a scan that fails closes nothing. */
    private static Executor backgroundThreads() {
        ThreadPoolExecutor threads = new ThreadPoolExecutor(
                2, 2, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), work -> new Thread(work, "plan-writer"));
        threads.allowCoreThreadTimeOut(true);
        return threads;
    }

    /** The directories that an orphan leaves empty go too, except on a disk, where a writer may be about to use them. */
    public void add(PlanFile file) {
        Optional<Location> scanned =
                file.verdict() == Verdict.ORPHAN && !file.location().isLocal()
                        ? directories.stream()
                                .filter(directory -> directory.contains(file.location()))
                                .findFirst()
                        : Optional.empty();
        add(file, 0, scanned.orElse(null));
    }

    /**
     * Adds a file, and says how it is to be deleted if it is an orphan.
     *
     * @param stage from 0. An apply begins a stage only when every orphan of the earlier ones is gone
     * @param pruneBelow directories below this one are removed when deleting the file leaves them empty
     */
    public void add(PlanFile file, int stage, @Nullable Location pruneBelow) {
        Root root = roots.containing(file.location()).orElse(null);
        Key key = file.verdict() == Verdict.ORPHAN
                ? orphanKey(file, stage, pruneBelow, root)
                : new Key(file.verdict(), 0, null, root);
        List<PlanFile> buffer = buffers.computeIfAbsent(key, unused -> new ArrayList<>());
        buffer.add(file);
        buffered++;
        if (buffer.size() == PlanChunk.MAX_FILES) {
            flush(key);
        } else if (buffered > MAX_BUFFERED_FILES) {
            flushAll();
        }
    }

    /** Whatever else the plan should show. It is stored as JSON. */
    public void details(Object details) {
        this.details = details;
    }

    /** Notes a fault that keeps some files from being judged, so that a lack of orphans is not taken for a clean subject. */
    public void heldBackBy(String fault) {
        store.setHeldBack(plan, fault);
    }

    public long files() {
        return totals.values().stream().mapToLong(Plan.Total::files).sum() + buffered;
    }

    void finish() {
        flushAll();
        awaitChunks(0);
        store.setBytesByRoot(plan, bytesByRoot);
        store.finish(plan, totals, details);
    }

    /** A second check of the owner's: no mistake in its rules can reach outside what it said that it scans. */
    private Key orphanKey(PlanFile file, int stage, @Nullable Location pruneBelow, @Nullable Root root) {
        Location location = file.location();
        if (root == null
                || stage < 0
                || file.modifiedAt() == null
                || root.reserved().contains(location)
                || directories.stream().noneMatch(directory -> directory.contains(location))) {
            throw new IllegalArgumentException(location + " cannot be an orphan of a scan of " + directories);
        }
        return new Key(Verdict.ORPHAN, stage, pruneBelow, root);
    }

    private void flushAll() {
        List.copyOf(buffers.keySet()).forEach(this::flush);
    }

    private void flush(Key key) {
        List<PlanFile> files = requireNonNull(buffers.remove(key));
        buffered -= files.size();
        Map<Location, String> putBack =
                key.verdict() == Verdict.ORPHAN ? kept.among(Lists.transform(files, PlanFile::location)) : Map.of();
        if (putBack.isEmpty()) {
            store(key, files);
            return;
        }
        store(
                key,
                files.stream()
                        .filter(file -> !putBack.containsKey(file.location()))
                        .toList());
        store(
                new Key(Verdict.NEEDED, 0, null, key.root()),
                files.stream()
                        .filter(file -> putBack.containsKey(file.location()))
                        .map(file -> new PlanFile(
                                file.location(),
                                file.size(),
                                file.modifiedAt(),
                                Verdict.NEEDED,
                                requireNonNull(putBack.get(file.location()))))
                        .toList());
    }

    private void store(Key key, List<PlanFile> files) {
        if (files.isEmpty()) {
            return;
        }
        long bytes = files.stream().mapToLong(PlanFile::size).sum();
        totals.merge(key.verdict(), new Plan.Total(files.size(), bytes), Plan.Total::plus);
        Root root = key.root();
        if (root != null) {
            bytesByRoot
                    .computeIfAbsent(root.location(), none -> new EnumMap<>(Verdict.class))
                    .merge(key.verdict(), bytes, Long::sum);
        }
        store(new PlanChunk(chunks++, key.verdict(), key.stage(), key.pruneBelow(), files));
    }

    /**
     * Compressing and inserting a full chunk takes longer than judging its files, so the scan goes on meanwhile. A small
     * plan is not worth a thread, and one that is written in a transaction is invisible to another thread's connection.
     */
    private void store(PlanChunk chunk) {
        if (chunk.files().size() < PlanChunk.MAX_FILES
                || TransactionSynchronizationManager.isActualTransactionActive()) {
            awaitChunks(0);
            store.add(plan, chunk);
        } else {
            awaitChunks(MAX_CHUNKS_UNDER_WAY - 1);
            underWay.add(CompletableFuture.runAsync(() -> store.add(plan, chunk), background));
        }
    }

    /** Throws what kept a chunk from being stored, so that no plan is finished without it. */
    private void awaitChunks(int mayBeLeft) {
        while (underWay.size() > mayBeLeft) {
            Background.await(underWay.remove());
        }
    }
}
