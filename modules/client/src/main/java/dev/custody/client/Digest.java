package dev.custody.client;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** The size and checksum of the bytes that were actually read. */
record Digest(long size, String checksum) {

    private static final String CRC32C_PREFIX = "crc32c:";

    static Digest of(long size, Checksum crc32c) {
        return new Digest(size, CRC32C_PREFIX + HexFormat.of().toHexDigits((int) crc32c.getValue()));
    }

    static Digest of(Path file, Cancellation cancellation) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return copy(in, OutputStream.nullOutputStream(), cancellation);
        }
    }

    static Digest copy(InputStream in, OutputStream out, Cancellation cancellation) throws IOException {
        Checksum crc = new CRC32C();
        byte[] buffer = new byte[64 << 10];
        long size = 0;
        for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
            cancellation.check();
            crc.update(buffer, 0, read);
            out.write(buffer, 0, read);
            size += read;
        }
        return of(size, crc);
    }

    /** Checksums are opaque to Custody, so a checkpoint from another client may have none, or another kind. */
    boolean contradicts(@Nullable String recorded) {
        return recorded != null && recorded.startsWith(CRC32C_PREFIX) && !recorded.equalsIgnoreCase(checksum);
    }
}
