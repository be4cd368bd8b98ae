package dev.custody.client;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.zip.CheckedInputStream;
import java.util.zip.Checksum;
import software.amazon.awssdk.core.sync.RequestBody;

/** A range of a local file as the body of an S3 request. It is streamed, and read again for each attempt. */
record FilePart(Path file, long offset, long length) {

    /** Feeds the checksum in the same pass, so a store that accepts this MD5 holds the bytes that were summed. */
    String md5(Checksum checksum, Cancellation cancellation) throws IOException {
        try (InputStream in = new CheckedInputStream(open(), checksum)) {
            MessageDigest md5 = MessageDigest.getInstance("MD5");
            Digest.copy(in, new DigestOutputStream(OutputStream.nullOutputStream(), md5), cancellation);
            return Base64.getEncoder().encodeToString(md5.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IOException("This JVM has no MD5, which uploads to S3 are checked with.", e);
        }
    }

    RequestBody body() {
        return RequestBody.fromContentProvider(
                () -> {
                    try {
                        return open();
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                length,
                "application/octet-stream");
    }

    private InputStream open() throws IOException {
        InputStream in = Channels.newInputStream(Files.newByteChannel(file).position(offset));
        return new InputStream() {
            private long left = length;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] buffer, int start, int count) throws IOException {
                int read = left == 0 ? -1 : in.read(buffer, start, (int) Math.min(count, left));
                left -= Math.max(read, 0);
                return read;
            }

            @Override
            public void close() throws IOException {
                in.close();
            }
        };
    }
}
