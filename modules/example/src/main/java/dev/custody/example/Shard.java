package dev.custody.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.rocksdb.Checkpoint;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.UInt64AddOperator;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** The counts of some words in one RocksDB, and the words on their way there. */
final class Shard implements AutoCloseable {

    private final BlockingQueue<String> queue = new LinkedBlockingQueue<>();
    private final UInt64AddOperator sum = new UInt64AddOperator();
    private final Options options = new Options().setCreateIfMissing(true).setMergeOperator(sum);

    /** After a crash the state comes from a checkpoint, never from this disk, so a write-ahead log would be wasted. */
    private final WriteOptions withoutLog = new WriteOptions().setDisableWAL(true);

    private final RocksDB db;

    Shard(Path directory) throws RocksDBException {
        db = RocksDB.open(options, directory.toString());
    }

    BlockingQueue<String> queue() {
        return queue;
    }

    void add(Map<String, Long> counts) throws RocksDBException {
        try (WriteBatch batch = new WriteBatch()) {
            for (var count : counts.entrySet()) {
                batch.merge(
                        count.getKey().getBytes(UTF_8),
                        uint64(new byte[Long.BYTES]).putLong(count.getValue()).array());
            }
            db.write(withoutLog, batch);
        }
    }

    /** Flushes, and hard-links the SST files into a directory that must not exist yet. */
    void checkpointTo(Path directory) throws RocksDBException {
        try (Checkpoint checkpoint = Checkpoint.create(db)) {
            checkpoint.createCheckpoint(directory.toString());
        }
    }

    <E extends Exception> void forEach(Visitor<E> visitor) throws RocksDBException, E {
        try (RocksIterator entries = db.newIterator()) {
            for (entries.seekToFirst(); entries.isValid(); entries.next()) {
                visitor.visit(
                        new String(entries.key(), UTF_8),
                        uint64(entries.value()).getLong());
            }
            entries.status();
        }
    }

    interface Visitor<E extends Exception> {
        void visit(String word, long count) throws E;
    }

    private static ByteBuffer uint64(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    @Override
    public void close() {
        db.close();
        withoutLog.close();
        options.close();
        sum.close();
    }
}
