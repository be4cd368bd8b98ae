package dev.custody.iceberg;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.UncheckedExecutionException;
import dev.custody.platform.Fields;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import dev.custody.storage.StorageException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.springframework.stereotype.Component;

/** Reads manifest lists and manifests, many at a time, with one request each. */
@Component
class ManifestReader {

    // The ids that the Iceberg specification gives these fields.
    private static final int MANIFEST_PATH = 500;
    private static final int MANIFEST_LENGTH = 501;
    private static final int ADDED_FILES = 504;
    private static final int EXISTING_FILES = 505;
    private static final int STATUS = 0;
    private static final int DATA_FILE = 2;
    private static final int FILE_PATH = 100;
    private static final long DELETED = 2;

    private final Roots roots;
    private final ThreadPoolExecutor threads;

    ManifestReader(Roots roots, IcebergSettings settings) {
        this.roots = roots;
        // Its threads end when idle, so there is nothing to close.
        this.threads = new ThreadPoolExecutor(
                settings.readThreads(),
                settings.readThreads(),
                1,
                TimeUnit.MINUTES,
                new LinkedBlockingQueue<>(),
                new ThreadFactoryBuilder()
                        .setNameFormat("iceberg-read-%d")
                        .setDaemon(true)
                        .build());
        threads.allowCoreThreadTimeOut(true);
    }

    /** @param locate gives the location of a path */
    List<Manifest> list(Location list, Function<String, Location> locate) {
        List<Manifest> manifests = new ArrayList<>();
        read(
                list,
                Set.of(MANIFEST_PATH, MANIFEST_LENGTH, ADDED_FILES, EXISTING_FILES),
                row -> manifests.add(new Manifest(
                        locate.apply((String) required(row, MANIFEST_PATH)),
                        (Long) required(row, MANIFEST_LENGTH),
                        (Long) row.getOrDefault(ADDED_FILES, 0L) + (Long) row.getOrDefault(EXISTING_FILES, 0L))));
        return manifests;
    }

    /** The data or delete files that a manifest has. One that it only records as deleted is not among them. */
    List<Location> liveFiles(Manifest manifest) {
        List<Location> files = new ArrayList<>();
        read(manifest.location(), Set.of(STATUS, DATA_FILE, FILE_PATH), row -> {
            if ((Long) required(row, STATUS) != DELETED) {
                files.add(Spelling.of((String) required(row, FILE_PATH)));
            }
        });
        if (files.size() < manifest.liveFiles()) {
            throw unreadable(
                    manifest.location(),
                    "it has %d files, and its manifest list says %d".formatted(files.size(), manifest.liveFiles()));
        }
        return files;
    }

    /** Does the work for all items, and throws the first failure. */
    <T> void inParallel(Collection<T> items, Consumer<T> work) {
        List<Future<?>> tasks = new ArrayList<>();
        try {
            items.forEach(item -> tasks.add(threads.submit(() -> work.accept(item))));
            tasks.forEach(Futures::getUnchecked);
        } catch (UncheckedExecutionException e) {
            Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
            throw e;
        } finally {
            tasks.forEach(task -> task.cancel(false));
        }
    }

    private void read(Location file, Set<Integer> fields, Consumer<Map<Integer, Object>> rows) {
        try (InputStream in = roots.storeOf(file).open(file, 0)) {
            AvroRows.read(in, fields, rows);
        } catch (StorageException e) {
            throw e;
        } catch (EOFException e) {
            throw unreadable(file, "it ends too early");
        } catch (IOException | RuntimeException e) {
            throw unreadable(file, Fields.quote(e.getMessage()));
        }
    }

    private static Object required(Map<Integer, Object> row, int field) {
        return requireNonNull(row.get(field), () -> "a row lacks the field with the id " + field);
    }

    static StorageException unreadable(Location file, String why) {
        return new StorageException(StorageException.Kind.FAILED, "Cannot read " + file + ": " + why + ".", null);
    }
}
