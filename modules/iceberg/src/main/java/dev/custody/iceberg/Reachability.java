package dev.custody.iceberg;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.StorageException;
import java.util.Map;
import org.apache.iceberg.ExpireSnapshots.CleanupLevel;
import org.apache.iceberg.TableMetadata;
import org.springframework.stereotype.Component;

/** Works out by path which files a table needs. It assumes nothing of the table's history, and gets its speed from a cache. */
@Component
class Reachability {

    /** What an expiry leaves behind, and what remains. */
    record Outcome(Map<Location, FileKind> garbage, Needed needed) {}

    private record Weighed(Parsed parsed, int kibibytes) {}

    private final ManifestReader reader;

    /** By table UUID. Each walk replaces its table's entry, so what has expired drops out. */
    private final Cache<String, Weighed> cache;

    Reachability(ManifestReader reader, IcebergSettings settings) {
        this.reader = reader;
        this.cache = Caffeine.newBuilder()
                .maximumWeight(settings.cacheSize().toKilobytes())
                .weigher((String table, Weighed entry) -> entry.kibibytes())
                .executor(Runnable::run)
                .build();
    }

    Needed needed(TableMetadata metadata) {
        return after(metadata, Map.of(), CleanupLevel.NONE).needed();
    }

    /** @param released the files that earlier metadata named and this no longer does */
    Outcome after(TableMetadata metadata, Map<Location, FileKind> released, CleanupLevel level) {
        Weighed earlier = cache.getIfPresent(metadata.uuid());
        Walk walk = new Walk(reader, earlier == null ? Parsed.empty() : earlier.parsed());
        try {
            Needed needed = walk.needed(metadata);
            Outcome outcome = new Outcome(walk.garbage(released, level, needed), needed);
            cache.put(
                    metadata.uuid(),
                    new Weighed(walk.parsed(), Math.toIntExact(walk.parsed().bytes() / 1024 + 1)));
            return outcome;
        } catch (StorageException e) {
            throw Problem.unavailable("TABLE_UNREADABLE", e.getMessage() + " Nothing is deleted until it can be read.");
        }
    }

    long cachedBytes() {
        return cache.asMap().values().stream()
                .mapToLong(entry -> entry.kibibytes() * 1024L)
                .sum();
    }
}
