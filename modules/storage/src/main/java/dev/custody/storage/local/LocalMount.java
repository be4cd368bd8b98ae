package dev.custody.storage.local;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.custody.storage.Location;
import dev.custody.storage.Mount;
import dev.custody.storage.Root;
import dev.custody.storage.StorageException;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a local root is there. A mount that goes away leaves no directory or an empty one, in which every file
 * would seem lost, every deletion done, and every write would land on the wrong disk.
 */
final class LocalMount implements Mount {

    /** Enough for the directory entries of some ten thousand files. */
    private static final int SPARE_BYTES = 256 * 1024;

    private final Path root;
    private final Path reserved;
    private final Path spareRoom;
    private volatile boolean marked;
    private volatile boolean occupied;

    /** The device and inode of the root's directory, when it was last seen to hold anything. */
    private volatile @Nullable Object identity;

    LocalMount(Path root) {
        this.root = root;
        this.reserved = root.resolve(Root.RESERVED);
        this.spareRoom = reserved.resolve(".spare");
    }

    @Override
    public void setMarked(boolean marked) {
        this.marked = marked;
        identity = null;
    }

    @Override
    public void setOccupied(boolean occupied) {
        this.occupied = occupied;
    }

    /** A marked root is known by Custody's own directory. Any other is away once an empty directory or none has taken its place. */
    void require() throws IOException {
        if (marked) {
            if (attributes(reserved) == null) {
                throw new AwayException(root, "it has no " + Root.RESERVED + " directory");
            }
            return;
        }
        // Read before the look, which proves nothing against what is learnt while it runs.
        Object seenBefore = identity;
        boolean heldFiles = occupied;
        Object now = identityNow();
        if (now != null && now.equals(seenBefore)) {
            return;
        }
        if (hasEntries()) {
            // If the mount came just now, the entries are not those of the directory that was identified.
            if (now != null && now.equals(identityNow())) {
                identity = now;
            }
        } else if (seenBefore != null) {
            throw new AwayException(root, "the directory that held its files is gone");
        } else if (heldFiles) {
            throw new AwayException(root, "it held files before. If it is meant to be empty, create any file in it");
        }
    }

    private @Nullable Object identityNow() throws IOException {
        BasicFileAttributes found = attributes(root);
        return found == null ? null : found.fileKey();
    }

    /** The mount is checked on both sides of the look, since it may go or come back in between. */
    @Override
    public boolean holdsAnything() {
        try {
            require();
            boolean any = hasEntries();
            require();
            return any;
        } catch (IOException e) {
            throw LocalPaths.failure("list", Location.of(root), e);
        }
    }

    @Override
    public void keepSpareRoom() {
        try {
            require();
            BasicFileAttributes found = attributes(spareRoom());
            if ((found == null || found.size() < SPARE_BYTES) && !isNearlyFull()) {
                Files.write(spareRoom(), new byte[SPARE_BYTES], CREATE, WRITE, NOFOLLOW_LINKS);
            }
        } catch (IOException e) {
            if (LocalPaths.kindOf(e) == StorageException.Kind.FAILED) {
                throw LocalPaths.failure("write", Location.of(spareRoom()), e);
            }
        }
    }

    /** Some network file systems report no size at all. */
    @Override
    public boolean isNearlyFull() {
        File disk = root.toFile();
        return disk.getTotalSpace() > 0 && disk.getUsableSpace() <= 4L * SPARE_BYTES;
    }

    /** Returns false if there was none. */
    boolean giveUpSpareRoom() throws IOException {
        return Files.deleteIfExists(spareRoom());
    }

    Path spareRoom() {
        return spareRoom;
    }

    private boolean hasEntries() throws IOException {
        try (Stream<Path> entries = Files.list(root)) {
            return entries.findAny().isPresent();
        } catch (NoSuchFileException | NotDirectoryException e) {
            return false;
        }
    }

    static @Nullable BasicFileAttributes attributes(Path path) throws IOException {
        try {
            return Files.readAttributes(path, BasicFileAttributes.class);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    static final class AwayException extends FileSystemException {
        AwayException(Path root, String sign) {
            super(root.toString(), null, "is not mounted, or was emptied: " + sign);
        }
    }
}
