package dev.custody.client;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Where a worker's tasks put their state at one cut. Several threads may fill it, until the snapshot call returns. */
public final class Snapshot {

    private static final int MAX_METADATA_BYTES = 64 << 10;

    private final Protocol.Checkpoint checkpoint;
    private final Path root;
    private final Set<String> tasks;
    private final Set<Path> shared = ConcurrentHashMap.newKeySet();
    private final Map<String, JsonNode> metadata = new ConcurrentHashMap<>();
    private final Map<String, InFlightRecords.Writer> inFlight = new ConcurrentHashMap<>();
    private volatile boolean sealed;

    Snapshot(Protocol.Checkpoint checkpoint, Path root, List<String> tasks) throws IOException {
        this.checkpoint = checkpoint;
        this.root = root;
        this.tasks = Set.copyOf(tasks);
        for (String task : tasks) {
            Files.createDirectories(root.resolve(task));
        }
    }

    public long checkpointId() {
        return checkpoint.id();
    }

    /** A savepoint is uploaded whole, whatever is shared. */
    public boolean isSavepoint() {
        return checkpoint.isSavepoint();
    }

    /**
     * An empty local directory. Every file below it becomes part of the task's checkpoint. Write the files, or
     * hard-link ones that never change.
     */
    public Path directory(String task) {
        return root.resolve(requireTask(task));
    }

    /**
     * Marks a file below a task's directory as one that never changes under its name, such as an SST file. It is
     * uploaded only if the base checkpoint does not have it.
     */
    public void share(Path file) {
        requireOpen();
        Path absolute = file.toAbsolutePath().normalize();
        if (!absolute.startsWith(root) || !Files.isRegularFile(absolute, NOFOLLOW_LINKS)) {
            throw new IllegalArgumentException(file + " is not a file in a task's directory. Link it there first.");
        }
        shared.add(absolute);
    }

    /** Saves a small value such as an input offset with the task: a record, map, string or number, as JSON. */
    public void setMetadata(String task, Object value) {
        JsonNode json = Http.JSON.valueToTree(value);
        int size = Http.JSON.writeValueAsBytes(json).length;
        if (size > MAX_METADATA_BYTES) {
            throw new IllegalArgumentException("The metadata of task " + task + " has " + size
                    + " bytes, and the limit is 64 KiB. Write it to a file instead.");
        }
        metadata.put(requireTask(task), json);
    }

    /** Saves a record of up to 64 MiB that the task had been sent, but had not applied, for {@link State#replay}. */
    public void addInFlight(String task, byte[] record) throws IOException {
        inFlight.computeIfAbsent(requireTask(task), name -> new InFlightRecords.Writer(inFlightFile(name)))
                .add(record);
    }

    /** Ends the application's turn, whether it succeeded or not. */
    void seal() throws IOException {
        sealed = true;
        for (InFlightRecords.Writer writer : inFlight.values()) {
            writer.close();
        }
    }

    @Nullable
    JsonNode metadata(String task) {
        return metadata.get(task);
    }

    List<SnapshotFile> files(String task) throws IOException {
        Path directory = root.resolve(task);
        List<SnapshotFile> files = new ArrayList<>();
        try (Stream<Path> walk = Files.walk(directory)) {
            for (Path file : walk.sorted().toList()) {
                var attributes = Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS);
                if (attributes.isDirectory()) {
                    continue;
                }
                String name = directory
                        .relativize(file)
                        .toString()
                        .replace(file.getFileSystem().getSeparator(), "/");
                if (!attributes.isRegularFile()) {
                    throw new IOException(
                            task + "/" + name + " is a symbolic link or a special file. Copy it instead.");
                }
                if (name.equals(InFlightRecords.NAME) && !inFlight.containsKey(task)) {
                    throw new IOException(task + "/" + name + " has the name of the in-flight records. Rename it.");
                }
                files.add(new SnapshotFile(name, file, shared.contains(file) && !isSavepoint(), attributes));
            }
        }
        return files;
    }

    private Path inFlightFile(String task) {
        return root.resolve(task).resolve(InFlightRecords.NAME);
    }

    private String requireTask(String task) {
        requireOpen();
        if (!tasks.contains(task)) {
            throw new IllegalArgumentException("This worker does not run a task named " + task + ".");
        }
        return task;
    }

    private void requireOpen() {
        if (sealed) {
            throw new IllegalStateException("Snapshot " + checkpointId() + " is over. Fill it before returning.");
        }
    }
}
