package dev.custody.registry;

import dev.custody.pipelines.Pipeline;
import dev.custody.platform.Problem;
import dev.custody.platform.json.StoredJson;
import dev.custody.registry.ack.ManifestAckWriter;
import dev.custody.registry.retention.AmendmentFiles;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import dev.custody.storage.StorageException;
import dev.custody.storage.Store;
import dev.custody.storage.StoredFile;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Service;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Writes and reads manifests. That is storage I/O, so callers must not hold a pipeline's lock. */
@Service
public class Manifests {

    static final String NAME = "_custody_manifest.json";

    private static final long MAX_BYTES = 1L << 30;

    private final Roots roots;
    private final ManifestAckWriter ackWriter;
    private final AmendmentFiles amendments;
    private final JsonMapper json;

    Manifests(Roots roots, ManifestAckWriter ackWriter, AmendmentFiles amendments, JsonMapper json) {
        this.roots = roots;
        this.ackWriter = ackWriter;
        this.amendments = amendments;
        this.json = json;
    }

    public static Location in(Location directory) {
        return directory.resolve(NAME);
    }

    /**
     * Writes a pending checkpoint's manifest. Two nodes that race write the same, but for metrics that an amendment also has.
     *
     * @param lastCheck runs before the manifest can appear in storage, and prevents that by throwing
     */
    public void write(Pipeline pipeline, Checkpoint checkpoint, Runnable lastCheck) {
        Manifest.Header header = new Manifest.Header(
                pipeline.name(),
                pipeline.checkpoints(),
                checkpoint.id(),
                checkpoint.job(),
                checkpoint.kind(),
                checkpoint.location(),
                checkpoint.trigger().base(),
                checkpoint.trigger().label(),
                checkpoint.progress(),
                checkpoint.times().triggeredAt());
        roots.storeOf(checkpoint.location()).write(in(checkpoint.location()), out -> {
            JsonGenerator manifest = json.writer()
                    .without(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
                    .without(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
                    .createGenerator(out);
            manifest.writeStartObject()
                    .writeNumberProperty("format", Manifest.FORMAT)
                    .writePOJOProperty("checkpoint", header);
            manifest.writeArrayPropertyStart("tasks");
            ackWriter.write(checkpoint, manifest, out);
            lastCheck.run();
            manifest.writeEndArray().writeEndObject().flush();
        });
    }

    /**
     * Empty if the directory has no manifest.
     *
     * @throws Problem if the manifest is damaged, or of a format that this version does not know
     */
    public Optional<Manifest> read(Location directory) {
        return roots.storeOf(directory).stat(in(directory)).map(this::read);
    }

    /** The same, with the step and metrics that came after the manifest was written. This also lists the directory. */
    public Optional<Manifest> readAmended(Location directory) {
        return read(directory)
                .map(manifest -> amendments
                        .newestIn(directory)
                        .map(newest -> new Manifest(
                                manifest.format(),
                                manifest.checkpoint().amendedBy(newest.progress()),
                                manifest.tasks()))
                        .orElse(manifest));
    }

    /** Reads a manifest wherever it lies, such as in the trash. */
    public Manifest read(StoredFile stored) {
        Location location = stored.location();
        Store store = roots.storeOf(location);
        if (stored.size() > MAX_BYTES) {
            throw unreadable(location, "It is larger than 1 GiB.");
        }
        if (!store.archivedAmong(List.of(stored)).isEmpty()) {
            throw unreadable(location, "It is archived in a storage class such as Glacier.");
        }
        try (InputStream in = store.open(location, 0)) {
            return StoredJson.read(json, in, Manifest.class, fault -> unreadable(location, fault));
        } catch (IOException e) {
            throw new StorageException(
                    StorageException.Kind.FAILED, "Cannot read " + location + ": " + e.getMessage(), e);
        }
    }

    private static Problem unreadable(Location location, String fault) {
        return Problem.conflict(
                "MANIFEST_UNREADABLE",
                "The manifest %s cannot be read. %s Repair it, or move it away.".formatted(location, fault));
    }
}
