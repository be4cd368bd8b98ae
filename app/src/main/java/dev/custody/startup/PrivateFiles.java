package dev.custody.startup;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;

/** Files that only their owner can read, from the moment they exist. */
final class PrivateFiles {

    private static final SecureRandom RANDOM = new SecureRandom();

    private PrivateFiles() {}

    static void createDirectory(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            Files.createDirectories(requireNonNull(directory.getParent()));
            Files.createDirectories(
                    directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
    }

    /** Reads a secret, making it first if there is none. A crash leaves the whole secret or no file. */
    static String secret(Path file) throws IOException {
        if (!Files.exists(file)) {
            byte[] random = new byte[32];
            RANDOM.nextBytes(random);
            Path directory = requireNonNull(file.getParent());
            Path draft = Files.createTempFile(directory, ".secret", null);
            Files.writeString(
                    draft, HexFormat.of().formatHex(random) + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            try {
                // A link, unlike a rename, cannot replace the secret of a node that is starting beside us.
                Files.createLink(file, draft);
            } catch (FileAlreadyExistsException theirs) {
                return secret(file);
            } finally {
                Files.delete(draft);
            }
            sync(directory);
        }
        return Files.readString(file).strip();
    }

    static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(true);
        }
    }
}
