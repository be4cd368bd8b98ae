package dev.custody.client;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A disk that the worker and Custody both see at the same path. */
final class LocalStore implements Store {

    static final String SCHEME = "file://";

    /** Custody keeps this directory at the top of each root. */
    private static final String RESERVED = "_custody";

    private final Set<Path> knownRoots = ConcurrentHashMap.newKeySet();

    @Override
    public Digest upload(Path file, String location, Cancellation cancellation) throws IOException {
        Path target = path(location);
        requireMounted(target);
        Path directory = parent(target);
        createDurably(directory);
        Digest digest;
        try (InputStream in = Files.newInputStream(file);
                FileChannel out = FileChannel.open(target, CREATE_NEW, WRITE)) {
            digest = Digest.copy(in, Channels.newOutputStream(out), cancellation);
            out.force(true);
        }
        sync(directory);
        return digest;
    }

    @Override
    public InputStream open(String location) throws IOException {
        requireMounted(path(location));
        return Files.newInputStream(path(location), NOFOLLOW_LINKS);
    }

    /** A file that is written while a root's mount is away lands on the disk beneath, and is hidden when the mount is back. */
    private void requireMounted(Path file) throws StoreOutage {
        for (Path above = file.getParent(); above != null; above = above.getParent()) {
            // Read before the look, during which another thread may be the first to find the root.
            boolean known = knownRoots.contains(above);
            if (Files.isDirectory(above.resolve(RESERVED))) {
                knownRoots.add(above);
                return;
            }
            if (known) {
                throw new StoreOutage(above + " is not mounted.", null);
            }
        }
    }

    /**
     * A directory survives a power cut only once its parent is synced. Whoever creates one does that before it acks,
     * and the checkpoint needs every ack, so finding the directory there is enough for the others.
     */
    private static void createDurably(Path directory) throws IOException {
        if (Files.isDirectory(directory)) {
            return;
        }
        createDurably(parent(directory));
        try {
            Files.createDirectory(directory);
        } catch (FileAlreadyExistsException e) {
            if (!Files.isDirectory(directory)) {
                throw e;
            }
        }
        sync(parent(directory));
    }

    private static void sync(Path directory) throws IOException {
        try (FileChannel channel = FileChannel.open(directory, READ)) {
            channel.force(true);
        }
    }

    private static Path parent(Path path) {
        return Objects.requireNonNull(path.getParent());
    }

    private static Path path(String location) {
        return Path.of(location.substring(SCHEME.length()));
    }
}
