package dev.custody.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.custody.client.CompletedCheckpoint;
import dev.custody.client.Restore;
import dev.custody.client.SavedTask;
import dev.custody.client.Snapshot;
import dev.custody.client.State;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/**
 * The state of the word count. A cut has three parts: how far the reader has read, what the shards have counted, and
 * the words queued between them. Every word before the offset is in exactly one of the last two.
 */
final class Counts implements State {

    private static final String READER = "reader";
    private static final String SHARD = "shard-";
    private static final String DB = "db";

    private final Input input;
    private final int shardCount;
    private final Progress progress;
    private final List<Shard> shards = new ArrayList<>();
    private boolean resumed;
    private long replayed;

    Counts(Input input, int shardCount, Progress progress) {
        this.input = input;
        this.shardCount = shardCount;
        this.progress = progress;
    }

    List<String> tasks() {
        return Stream.concat(Stream.of(READER), IntStream.range(0, shardCount).mapToObj(i -> SHARD + i))
                .toList();
    }

    List<Shard> shards() {
        return shards;
    }

    Shard shardOf(String word) {
        return shards.get(Math.floorMod(word.hashCode(), shardCount));
    }

    long replayed() {
        return replayed;
    }

    @Override
    public void snapshot(Snapshot snapshot) throws IOException, RocksDBException {
        snapshot.setMetadata(READER, input.position());
        for (int i = 0; i < shardCount; i++) {
            String task = SHARD + i;
            Path db = snapshot.directory(task).resolve(DB);
            shards.get(i).checkpointTo(db);
            try (DirectoryStream<Path> tables = Files.newDirectoryStream(db, "*.sst")) {
                tables.forEach(snapshot::share);
            }
            for (String word : shards.get(i).queue()) {
                snapshot.addInFlight(task, word.getBytes(UTF_8));
            }
        }
    }

    /** Refuses the checkpoint of another input before any of it is downloaded. */
    @Override
    public boolean needs(SavedTask task) throws IOException {
        if (task.name().equals(READER)) {
            input.resumeAt(task.metadata(Input.Position.class));
            resumed = true;
            return false;
        }
        if (!task.name().matches(SHARD + "\\d+")) {
            throw notOurs();
        }
        return true;
    }

    @Override
    public void restore(Restore restore) throws IOException, RocksDBException {
        List<SavedTask> saved = restore.tasks();
        if (resumed == saved.isEmpty()) {
            throw notOurs();
        }
        // Unpacked into the temporary directory, RocksDB's library would be left there by every kill -9.
        NativeLibraryLoader.getInstance().loadLibrary(restore.workDirectory().toString());
        RocksDB.loadLibrary();

        boolean sameShards = saved.size() == shardCount;
        if (sameShards) {
            for (SavedTask task : saved) {
                Files.move(
                        restore.directory(task).resolve(DB),
                        restore.workDirectory().resolve(task.name()));
            }
        }
        for (int i = 0; i < shardCount; i++) {
            shards.add(new Shard(restore.workDirectory().resolve(SHARD + i)));
        }
        if (!sameShards) {
            for (SavedTask task : saved) {
                redistribute(restore.directory(task).resolve(DB));
            }
        }
    }

    private void redistribute(Path db) throws RocksDBException {
        if (!Files.isDirectory(db)) {
            throw notOurs();
        }
        try (Shard old = new Shard(db)) {
            old.forEach((word, count) -> shardOf(word).add(Map.of(word, count)));
        }
    }

    @Override
    public void replay(SavedTask task, byte[] record) {
        String word = new String(record, UTF_8);
        shardOf(word).queue().add(word);
        replayed++;
    }

    @Override
    public void completed(CompletedCheckpoint checkpoint) {
        progress.completed(checkpoint);
    }

    @Override
    public void close() {
        shards.forEach(Shard::close);
    }

    private static Refusal notOurs() {
        return new Refusal("It is not a checkpoint of this word count. Name another --pipeline.");
    }
}
