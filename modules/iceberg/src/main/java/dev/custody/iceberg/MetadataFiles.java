package dev.custody.iceberg;

import com.google.common.base.Throwables;
import dev.custody.platform.Fields;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import dev.custody.storage.StorageException;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.databind.json.JsonMapper;

/** Tells whose metadata a file is. Another table's, wherever it is registered, shows that the directory is shared. */
final class MetadataFiles {

    enum Whose {
        OURS,
        FOREIGN,
        UNKNOWN
    }

    private MetadataFiles() {}

    static boolean isOne(Location file) {
        return file.name().endsWith(".metadata.json") || file.name().endsWith(".metadata.json.gz");
    }

    /** Reads no further than the UUID, which writers put first. */
    static Whose whose(Location file, String uuid, Roots roots) {
        boolean compressed =
                file.name().endsWith(".gz.metadata.json") || file.name().endsWith(".gz");
        try (InputStream stored = roots.storeOf(file).open(file, 0);
                JsonParser json = JsonMapper.shared().createParser(compressed ? new GZIPInputStream(stored) : stored)) {
            if (json.nextToken() != JsonToken.START_OBJECT) {
                return Whose.UNKNOWN;
            }
            for (String field = json.nextName(); field != null; field = json.nextName()) {
                json.nextToken();
                if (field.equals("table-uuid")) {
                    return uuid.equalsIgnoreCase(json.getString()) ? Whose.OURS : Whose.FOREIGN;
                }
                json.skipChildren();
            }
            return Whose.FOREIGN;
        } catch (StorageException e) {
            if (e.kind() != StorageException.Kind.NOT_FOUND) {
                throw e;
            }
            return Whose.UNKNOWN;
        } catch (IOException | JacksonException e) {
            // A store's failure can arrive wrapped. Unlike a damaged file, it may hide a table that is alive.
            if (Throwables.getCausalChain(e).stream()
                    .anyMatch(cause -> cause instanceof StorageException || cause instanceof JacksonIOException)) {
                throw Problem.unavailable(
                        "STORAGE_UNAVAILABLE",
                        "Cannot read " + Fields.oneLine(file.toString()) + " to learn whose it is.");
            }
            return Whose.UNKNOWN;
        }
    }
}
