package dev.custody.iceberg;

import com.google.common.base.Throwables;
import dev.custody.platform.Fields;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import dev.custody.storage.StorageException;
import dev.custody.storage.StoredFile;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import org.apache.iceberg.TableMetadata;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;

/**
 * Tells whose the metadata files are that a table does not name. Another table's shows that the directory is shared,
 * wherever that is registered. So does one that continues this table's history without it, as after a move to another
 * catalog: to the entry that was left behind, everything written since would be an orphan.
 */
final class MetadataFiles {

    private static final ObjectReader ONE_VALUE =
            JsonMapper.shared().reader().without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    private final Set<String> logged = new HashSet<>();
    private final TableVersion table;
    private final String current;
    private final long logStart;
    private final Instant cutoff;
    private final Roots roots;

    /**
     * @param table as it is after the files were listed, so that it has every commit that one of them builds on
     * @param cutoff a file that is younger may be about to be committed
     */
    MetadataFiles(TableVersion table, Instant cutoff, Roots roots) {
        TableMetadata metadata = table.metadata();
        this.table = table;
        this.current = nameOf(metadata.metadataFileLocation());
        this.logStart = metadata.previousFiles().isEmpty()
                ? metadata.lastUpdatedMillis()
                : metadata.previousFiles().get(0).timestampMillis();
        this.cutoff = cutoff;
        this.roots = roots;
        metadata.previousFiles().forEach(entry -> logged.add(nameOf(entry.file())));
    }

    static boolean isOne(Location file) {
        return file.name().endsWith(".metadata.json") || file.name().endsWith(".metadata.json.gz");
    }

    /** Throws if the file is another's. Returns false if it is too damaged to tell. */
    boolean requireOurs(StoredFile listed) {
        Location file = listed.location();
        boolean compressed =
                file.name().endsWith(".gz.metadata.json") || file.name().endsWith(".gz");
        try (InputStream stored = roots.storeOf(file).open(file, 0);
                JsonParser json = JsonMapper.shared().createParser(compressed ? new GZIPInputStream(stored) : stored)) {
            if (json.nextToken() != JsonToken.START_OBJECT) {
                return false;
            }
            inspect(json, listed);
            return true;
        } catch (StorageException e) {
            if (e.kind() != StorageException.Kind.NOT_FOUND) {
                throw e;
            }
            return false;
        } catch (IOException | JacksonException e) {
            // A store's failure can arrive wrapped. Unlike a damaged file, it may hide a table that is alive.
            if (Throwables.getCausalChain(e).stream()
                    .anyMatch(cause -> cause instanceof StorageException || cause instanceof JacksonIOException)) {
                throw Problem.unavailable(
                        "STORAGE_UNAVAILABLE",
                        "Cannot read " + Fields.oneLine(file.toString()) + " to learn whose it is.");
            }
            return false;
        }
    }

    /** Most such files are older than the table's log, which their first few fields show. */
    private void inspect(JsonParser json, StoredFile file) {
        String path = Fields.oneLine(file.location().toString());
        JsonNode parent = MissingNode.getInstance();
        boolean ours = false;
        boolean beforeTheLog = false;
        while (!(ours && beforeTheLog) && json.nextName() != null) {
            String field = json.currentName();
            json.nextToken();
            switch (field) {
                case "table-uuid" -> ours = table.uuid().equalsIgnoreCase(json.getString());
                case "last-updated-ms" -> beforeTheLog = json.getLongValue() < logStart;
                case "metadata-log" -> {
                    JsonNode log = ONE_VALUE.readTree(json);
                    parent = log.path(log.size() - 1);
                }
                default -> json.skipChildren();
            }
        }
        if (!ours) {
            throw Territory.shared(table.name(), "the table or view that wrote " + path);
        }
        if (isFork(file, parent)) {
            throw forked(path);
        }
    }

    /** A commit that failed leaves a file too, but its parent is a version that the table has had and moved on from. */
    private boolean isFork(StoredFile file, JsonNode parent) {
        String name = nameOf(parent.path("metadata-file").asString(""));
        return name.equals(current)
                ? !file.modifiedAt().isAfter(cutoff)
                : !logged.contains(name) && parent.path("timestamp-ms").asLong(0) > logStart;
    }

    private Problem forked(String path) {
        return Problem.conflict(
                "TABLE_FORKED",
                "%s continues table %s, and catalog %s does not know it, so the table may live on in another catalog. Scan it there. If it does not, remove the file."
                        .formatted(path, table.name(), table.name().catalog()));
    }

    private static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }
}
