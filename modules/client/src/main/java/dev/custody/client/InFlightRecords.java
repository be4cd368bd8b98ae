package dev.custody.client;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The file of a task's in-flight records: "CIF1", each record after its length, and -1. Integers are big-endian. */
final class InFlightRecords {

    static final String NAME = "_in-flight";

    private static final int MAGIC = 0x43494631;
    private static final int END = -1;
    private static final int MAX_RECORD_BYTES = 64 << 20;

    private InFlightRecords() {}

    interface Sink<E extends Exception> {
        void accept(byte[] record) throws E;
    }

    static <E extends Exception> void read(Path file, String task, Sink<E> sink) throws IOException, E {
        try (var in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
            if (readInt(in, task) != MAGIC) {
                throw unreadable(task);
            }
            for (int length = readInt(in, task); length != END; length = readInt(in, task)) {
                if (length < 0 || length > MAX_RECORD_BYTES) {
                    throw unreadable(task);
                }
                byte[] record = in.readNBytes(length);
                if (record.length < length) {
                    throw unreadable(task);
                }
                sink.accept(record);
            }
        }
    }

    private static int readInt(DataInputStream in, String task) throws IOException {
        try {
            return in.readInt();
        } catch (EOFException e) {
            throw unreadable(task);
        }
    }

    private static IOException unreadable(String task) {
        return new IOException(
                "The in-flight records of task " + task + " are in a format that this client cannot read.");
    }

    static final class Writer implements Closeable {

        private final Path file;
        private @Nullable DataOutputStream out;

        Writer(Path file) {
            this.file = file;
        }

        synchronized void add(byte[] record) throws IOException {
            if (record.length > MAX_RECORD_BYTES) {
                throw new IllegalArgumentException(
                        "An in-flight record has " + record.length + " bytes, and the limit is 64 MiB.");
            }
            if (out == null) {
                out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file, CREATE_NEW)));
                out.writeInt(MAGIC);
            }
            out.writeInt(record.length);
            out.write(record);
        }

        @Override
        public synchronized void close() throws IOException {
            if (out != null) {
                try (DataOutputStream closing = out) {
                    closing.writeInt(END);
                }
            }
        }
    }
}
