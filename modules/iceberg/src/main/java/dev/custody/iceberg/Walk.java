package dev.custody.iceberg;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.StorageException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.iceberg.ExpireSnapshots.CleanupLevel;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;

/** One pass from manifest lists down to data files. It reads only what the table's last walk did not. */
final class Walk {

    private static final long MAX_FILES = Runtime.getRuntime().maxMemory() / 1024;

    private final Parsed parsed = Parsed.empty();

    // Lists and manifests repeat most of what their neighbours name, so each file gets one object.
    private final Map<String, Location> manifestPaths = new ConcurrentHashMap<>();
    private final Map<Manifest, Manifest> manifests = new ConcurrentHashMap<>();
    private final Map<Location, Location> files = new ConcurrentHashMap<>();

    private final ManifestReader reader;
    private final Parsed earlier;

    Walk(ManifestReader reader, Parsed earlier) {
        this.reader = reader;
        this.earlier = earlier;
        earlier.manifests().forEach((manifest, named) -> {
            manifests.put(manifest, manifest);
            named.forEach(file -> files.put(file, file));
        });
    }

    static void requireRoomFor(int files) {
        if (files > MAX_FILES) {
            throw Problem.conflict(
                    "TABLE_TOO_LARGE",
                    "The table has over %d files, which is one for each KiB of this node's heap. Give it more with -Xmx."
                            .formatted(MAX_FILES));
        }
    }

    /** What this walk has used, and nothing that only earlier ones did. */
    Parsed parsed() {
        return parsed;
    }

    /** Every file that this metadata needs. It throws unless all that leads to one could be read. */
    Needed needed(TableMetadata metadata) {
        Needed needed = new Needed(metadata);
        List<Snapshot> newestFirst = Lists.reverse(metadata.snapshots());
        List<Location> lists = newestFirst.stream()
                .map(snapshot -> Spelling.of(snapshot.manifestListLocation()))
                .toList();
        read(lists, false);
        Set<Manifest> seen = new HashSet<>();
        for (int i = 0; i < lists.size(); i++) {
            requireNotHollow(newestFirst.get(i), lists.get(i));
            descend(lists.get(i), seen, needed.by(newestFirst.get(i)));
        }
        return needed;
    }

    /** The files that an expiry let go and those below them, but for the needed ones. */
    Map<Location, FileKind> garbage(Map<Location, FileKind> released, CleanupLevel level, Needed needed) {
        List<Location> lists = List.copyOf(
                Maps.filterValues(released, FileKind.MANIFEST_LIST::equals).keySet());
        read(lists, true);
        Map<Location, FileKind> garbage = new TreeMap<>(released);
        Set<Manifest> seen = new HashSet<>();
        lists.forEach(list -> descend(list, seen, garbage::put));
        garbage.entrySet()
                .removeIf(file -> needed.has(file.getKey())
                        || (file.getValue() == FileKind.CONTENT && level != CleanupLevel.ALL));
        return garbage;
    }

    /** A list that was cut off right after its header is a valid Avro file. Only the snapshot's summary gives it away. */
    private void requireNotHollow(Snapshot snapshot, Location list) {
        String files = snapshot.summary() == null
                ? "0"
                : snapshot.summary().getOrDefault(SnapshotSummary.TOTAL_DATA_FILES_PROP, "0");
        if (!files.equals("0") && requireNonNull(parsed.lists().get(list)).isEmpty()) {
            throw ManifestReader.unreadable(list, "it names no manifest, and its snapshot is said to have data files");
        }
    }

    private void descend(Location list, Set<Manifest> seen, BiConsumer<Location, FileKind> found) {
        found.accept(list, FileKind.MANIFEST_LIST);
        for (Manifest manifest : parsed.lists().getOrDefault(list, List.of())) {
            if (seen.add(manifest)) {
                found.accept(manifest.location(), FileKind.MANIFEST);
                parsed.manifests()
                        .getOrDefault(manifest, List.of())
                        .forEach(file -> found.accept(file, FileKind.CONTENT));
            }
        }
    }

    private void read(List<Location> lists, boolean expired) {
        fill(
                parsed.lists(),
                earlier.lists(),
                lists,
                expired,
                list -> share(reader.list(list, this::locate), manifests));
        Set<Manifest> named = new HashSet<>();
        lists.forEach(list -> named.addAll(parsed.lists().getOrDefault(list, List.of())));
        fill(
                parsed.manifests(),
                earlier.manifests(),
                named,
                expired,
                manifest -> share(reader.liveFiles(manifest), files));
    }

    private <K, V> void fill(
            Map<K, V> known, Map<K, V> cached, Collection<K> wanted, boolean expired, Function<K, V> read) {
        List<K> unread = wanted.stream()
                .filter(key -> known.computeIfAbsent(key, cached::get) == null)
                .toList();
        reader.inParallel(unread, key -> {
            try {
                known.put(key, read.apply(key));
            } catch (StorageException e) {
                // Another cleanup may have come first. On the retained side, an absent file hides what it named.
                if (!expired || e.kind() != StorageException.Kind.NOT_FOUND) {
                    throw e;
                }
            }
        });
    }

    private Location locate(String manifestPath) {
        return manifestPaths.computeIfAbsent(manifestPath, Spelling::of);
    }

    private static <T> List<T> share(List<T> values, Map<T, T> known) {
        requireRoomFor(known.size());
        return List.copyOf(Lists.transform(values, value -> known.computeIfAbsent(value, first -> first)));
    }
}
