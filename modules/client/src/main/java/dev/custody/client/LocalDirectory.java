package dev.custody.client;

import static java.lang.System.Logger.Level.WARNING;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A worker's own directory on local disk. A file lock tells whether its owner lives, since even kill -9 frees one. */
final class LocalDirectory implements AutoCloseable {

    private static final System.Logger LOG = System.getLogger(LocalDirectory.class.getName());
    private static final String PREFIX = "custody-worker-";
    private static final String LOCK = "lock";
    private static final String HOLD = "hold";

    /** Closing any channel to a file drops the whole process's lock on it, so ours must not even be probed. */
    private static final Set<Path> OURS = new HashSet<>();

    private final Path root;
    private final FileChannel lock;
    private final List<String> abandonedHolds;

    private LocalDirectory(Path root, FileChannel lock, List<String> abandonedHolds) {
        this.root = root;
        this.lock = lock;
        this.abandonedHolds = abandonedHolds;
    }

    /** Makes a directory below the given one, after deleting those of dead workers. */
    static LocalDirectory claim(Path given) throws IOException {
        Path parent = Files.createDirectories(given).toRealPath();
        synchronized (OURS) {
            // Without this lock, a directory that is made but not yet locked would look dead to another process.
            try (FileChannel claiming = FileChannel.open(parent.resolve("custody.lock"), CREATE, WRITE)) {
                claiming.lock();
                List<String> holds = removeDead(parent);
                Path root = Files.createTempDirectory(parent, PREFIX);
                FileChannel lock = FileChannel.open(root.resolve(LOCK), CREATE, WRITE);
                lock.lock();
                OURS.add(root);
                return new LocalDirectory(root, lock, holds);
            }
        }
    }

    private static List<String> removeDead(Path parent) throws IOException {
        List<String> holds = new ArrayList<>();
        try (DirectoryStream<Path> siblings = Files.newDirectoryStream(parent, PREFIX + "[0-9]*")) {
            for (Path sibling : siblings) {
                if (OURS.contains(sibling) || !Files.isDirectory(sibling, NOFOLLOW_LINKS)) {
                    continue;
                }
                try (FileChannel probe = FileChannel.open(sibling.resolve(LOCK), CREATE, WRITE)) {
                    if (probe.tryLock() != null) {
                        if (Files.exists(sibling.resolve(HOLD))) {
                            holds.add(Files.readString(sibling.resolve(HOLD)));
                        }
                        delete(sibling);
                    }
                } catch (IOException e) {
                    LOG.log(WARNING, "Leaving {0} alone: {1}", sibling, e);
                }
            }
        }
        return holds;
    }

    /** What dead workers had written to their {@link #holdFile}. */
    List<String> abandonedHolds() {
        return abandonedHolds;
    }

    Path holdFile() {
        return root.resolve(HOLD);
    }

    Path spill() {
        return root.resolve("spill");
    }

    Path work() {
        return root.resolve("work");
    }

    Path snapshot(long checkpoint) {
        return root.resolve("snapshot-" + checkpoint);
    }

    /** Follows no link and throws nothing: what stays behind goes with the worker's directory, or at the next start. */
    static void delete(Path tree) {
        if (!Files.exists(tree, NOFOLLOW_LINKS)) {
            return;
        }
        try (Stream<Path> walk = Files.walk(tree)) {
            for (Path path : walk.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(path);
            }
        } catch (IOException | UncheckedIOException e) {
            LOG.log(WARNING, "Cannot delete {0}: {1}", tree, e);
        }
    }

    @Override
    public void close() throws IOException {
        delete(root);
        synchronized (OURS) {
            OURS.remove(root);
            lock.close();
        }
    }
}
