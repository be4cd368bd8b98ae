package dev.custody.registry;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.custody.platform.Problem;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.springframework.stereotype.Component;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.SerializedString;

/** Copies a checkpoint's tasks from the registry into its manifest, reading each part while it writes the one before. */
@Component
class ManifestTasks {

    private static final int TASKS_AT_A_TIME = 50;

    // Encoding these anew for every file takes a quarter of the time.
    private static final SerializableString PATH = new SerializedString("path");
    private static final SerializableString SIZE = new SerializedString("size");
    private static final SerializableString SHARED = new SerializedString("shared");
    private static final SerializableString CHECKSUM = new SerializedString("checksum");

    private record Task(TaskFiles ack, List<RegisteredFile> files) {}

    /** One thread for each manifest that is being written. */
    private final Executor readers = Executors.newCachedThreadPool(new ThreadFactoryBuilder()
            .setNameFormat("manifest-tasks-%d")
            .setDaemon(true)
            .build());

    private final FileStore files;
    private final TaskStore tasks;

    ManifestTasks(FileStore files, TaskStore tasks) {
        this.files = files;
        this.tasks = tasks;
    }

    void write(Checkpoint checkpoint, JsonGenerator manifest) {
        List<Task> part = read(checkpoint, "");
        for (int left = checkpoint.tasks() - part.size(); left > 0; left -= part.size()) {
            String last = part.get(part.size() - 1).ack().task();
            CompletableFuture<List<Task>> next = CompletableFuture.supplyAsync(() -> read(checkpoint, last), readers);
            part.forEach(task -> write(task, manifest));
            part = await(next);
        }
        part.forEach(task -> write(task, manifest));
    }

    private List<Task> read(Checkpoint checkpoint, String after) {
        List<TaskFiles> acks = tasks.after(checkpoint, after, TASKS_AT_A_TIME);
        FileIds ids = FileIds.of(acks.stream().flatMapToLong(TaskFiles::ids));
        List<RegisteredFile> rows = ids.chunks().stream()
                .flatMap(chunk -> files.byId(chunk).stream())
                .toList();
        // An abort takes the rows away under us, and a manifest with tasks missing would pass for whole.
        if (acks.isEmpty() || rows.size() != ids.size()) {
            throw Problem.conflict(
                    "CHECKPOINT_RELEASED",
                    "The " + checkpoint.title() + " was released while its manifest was being written.");
        }
        return acks.stream()
                .map(ack -> new Task(
                        ack, ack.ids().mapToObj(id -> rows.get(ids.indexOf(id))).toList()))
                .toList();
    }

    private static List<Task> await(CompletableFuture<List<Task>> part) {
        try {
            return part.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private static void write(Task task, JsonGenerator manifest) {
        manifest.writeStartObject().writeStringProperty("task", task.ack().task());
        String metadata = task.ack().metadata();
        if (metadata != null) {
            manifest.writeName("metadata").writeRawValue(metadata);
        }
        manifest.writeArrayPropertyStart("files");
        for (RegisteredFile file : task.files()) {
            manifest.writeStartObject();
            manifest.writeName(PATH).writeString(file.path());
            manifest.writeName(SIZE).writeNumber(file.size());
            manifest.writeName(SHARED).writeBoolean(file.shared());
            if (file.checksum() != null) {
                manifest.writeName(CHECKSUM).writeString(file.checksum());
            }
            manifest.writeEndObject();
        }
        manifest.writeEndArray().writeEndObject();
    }
}
