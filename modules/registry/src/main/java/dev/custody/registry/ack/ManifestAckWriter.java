package dev.custody.registry.ack;

import dev.custody.platform.Problem;
import dev.custody.platform.work.Background;
import dev.custody.platform.work.DaemonThreads;
import dev.custody.registry.Checkpoint;
import dev.custody.registry.ack.ManifestEntries.OfTask;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.springframework.stereotype.Component;
import tools.jackson.core.JsonGenerator;

/**
 * Copies a checkpoint's acks from the registry into its manifest. The next parts are read while one part is written.
 */
@Component
public class ManifestAckWriter {

    private static final int FILES_PER_PART = 5000;
    private static final int MAX_TASKS_PER_PART = 50;
    private static final int PARTS_AT_A_TIME = 3;

    /** The threads are few, to leave connections for acks when many checkpoints complete at once. */
    private final Executor readers = DaemonThreads.atMost(8, "manifest-tasks");

    private final ManifestEntries entries;
    private final AckStore ackStore;

    ManifestAckWriter(ManifestEntries entries, AckStore ackStore) {
        this.entries = entries;
        this.ackStore = ackStore;
    }

    /** Writes the elements of the array of tasks. The files' entries are JSON already, and go straight to the generator's stream. */
    public void write(Checkpoint checkpoint, JsonGenerator manifest, OutputStream stream) throws IOException {
        long filesPerTask =
                Math.max(1, checkpoint.size().files() / checkpoint.acks().tasks());
        int tasksPerPart = (int) Math.max(1, Math.min(MAX_TASKS_PER_PART, FILES_PER_PART / filesPerTask));
        Executor executor = checkpoint.acks().tasks() > tasksPerPart ? readers : Runnable::run;
        Queue<CompletableFuture<List<OfTask>>> parts = new ArrayDeque<>();
        String last = "";
        for (int left = checkpoint.acks().tasks(); left > 0 || !parts.isEmpty(); ) {
            if (left > 0 && parts.size() < PARTS_AT_A_TIME) {
                List<AckStore.Dated> acks = ackStore.datedAfter(checkpoint, last, tasksPerPart);
                if (acks.isEmpty()) {
                    throw released(checkpoint);
                }
                parts.add(CompletableFuture.supplyAsync(
                        () -> entries.of(checkpoint, acks).orElseThrow(() -> released(checkpoint)), executor));
                last = acks.get(acks.size() - 1).ack().task();
                left -= acks.size();
            } else {
                for (OfTask task : Background.await(parts.remove())) {
                    write(task, manifest, stream);
                }
            }
        }
    }

    /** An abort removes the rows while they are being read, and a manifest that lacks tasks would look complete. */
    private static Problem released(Checkpoint checkpoint) {
        return Problem.conflict(
                "CHECKPOINT_RELEASED",
                "The " + checkpoint.title() + " was released while its manifest was being written.");
    }

    private static void write(OfTask task, JsonGenerator manifest, OutputStream stream) throws IOException {
        manifest.writeStartObject().writeStringProperty("task", task.ack().task());
        String metadata = task.ack().metadata();
        if (metadata != null) {
            manifest.writeName("metadata").writeRawValue(metadata);
        }
        manifest.writeArrayPropertyStart("files").flush();
        for (int index = 0; index < task.entries().length; index++) {
            if (index > 0) {
                stream.write(',');
            }
            stream.write(task.entries()[index]);
        }
        manifest.writeEndArray().writeEndObject();
    }
}
