package dev.custody.iceberg.neighbour;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import dev.custody.iceberg.files.PathSpelling;
import dev.custody.iceberg.files.TableDirectories;
import dev.custody.iceberg.files.UnreadableException;
import dev.custody.iceberg.neighbour.DirectoryUsageStore.StoredUsage;
import dev.custody.iceberg.reachability.ManifestReader;
import dev.custody.iceberg.reachability.ManifestRef;
import dev.custody.iceberg.reachability.NeededFiles;
import dev.custody.storage.Location;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Brings a table's directory usage up to a new version, reading only the lists and manifests that it does not cover. */
final class DirectoryUsageUpdate {

    private static final int MAX_BORROWED_DIRECTORIES = 1000;
    private static final int LISTS_AT_ONCE = 256;

    private final Set<Location> borrowed = ConcurrentHashMap.newKeySet();
    private final Set<Long> covered = ConcurrentHashMap.newKeySet();
    private final Set<Long> unreadable = ConcurrentHashMap.newKeySet();
    private final Set<Location> saidToHaveFiles = new HashSet<>();
    private final ManifestReader reader;
    private final TableMetadata metadata;
    private final Set<Location> own;
    private final Set<Long> coveredBefore;

    DirectoryUsageUpdate(ManifestReader reader, TableMetadata metadata, @Nullable StoredUsage earlier) {
        this.reader = reader;
        this.metadata = metadata;
        this.own = Set.copyOf(TableDirectories.of(metadata));
        if (earlier != null && Objects.equals(earlier.usage().uuid(), metadata.uuid())) {
            coveredBefore = earlier.covered();
            borrowed.addAll(earlier.usage().borrowed());
            borrowed.addAll(Sets.difference(Set.copyOf(earlier.usage().directories()), own));
        } else {
            coveredBefore = Set.of();
        }
    }

    StoredUsage run() {
        NeededFiles.namedBy(metadata).keySet().forEach(this::addIfBorrowed);
        List<Location> unread = new ArrayList<>();
        for (Snapshot snapshot : metadata.snapshots()) {
            ManifestRef.listOf(snapshot)
                    .filter(list -> !carryOverIfCovered(list))
                    .ifPresent(list -> {
                        unread.add(list);
                        if (ManifestRef.areExpectedIn(snapshot)) {
                            saidToHaveFiles.add(list);
                        }
                    });
            readManifests(ManifestRef.inlineIn(snapshot));
        }
        if (unread.isEmpty()) {
            // The next snapshot will name most of the manifests that the last one did.
            covered.addAll(coveredBefore);
        }
        Lists.partition(unread, LISTS_AT_ONCE).forEach(this::readLists);
        return new StoredUsage(
                new DirectoryUsage(
                        metadata.uuid(),
                        metadata.metadataFileLocation(),
                        PathSpelling.of(metadata.location()),
                        List.copyOf(own),
                        coarsened(),
                        unreadable.isEmpty()),
                covered);
    }

    private void readLists(List<Location> lists) {
        Map<Location, List<ManifestRef>> named = new ConcurrentHashMap<>();
        Map<String, Location> paths = new ConcurrentHashMap<>();
        reader.inParallel(
                lists,
                list -> attempt(
                        list,
                        () -> named.put(
                                list,
                                reader.list(list, path -> paths.computeIfAbsent(path, PathSpelling::exact))
                                        .named())));
        readManifests(named.values().stream().flatMap(List::stream).collect(toSet()));
        named.forEach((list, manifests) -> {
            if (manifests.isEmpty() && saidToHaveFiles.contains(list)) {
                unreadable.add(hash(list));
            } else if (manifests.stream().allMatch(manifest -> covered.contains(hash(manifest.location())))) {
                covered.add(hash(list));
            }
        });
    }

    private void readManifests(Collection<ManifestRef> manifests) {
        reader.inParallel(
                manifests.stream()
                        .filter(manifest -> !carryOverIfCovered(manifest.location())
                                && !unreadable.contains(hash(manifest.location())))
                        .toList(),
                manifest -> attempt(manifest.location(), () -> {
                    reader.liveFiles(manifest).named().forEach(this::addIfBorrowed);
                    covered.add(hash(manifest.location()));
                }));
    }

    private void attempt(Location file, Runnable read) {
        addIfBorrowed(file);
        try {
            read.run();
        } catch (UnreadableException e) {
            unreadable.add(hash(file));
        }
    }

    /** True if the list or manifest needs no reading, because this update or the earlier usage covers it. */
    private boolean carryOverIfCovered(Location file) {
        long hash = hash(file);
        if (coveredBefore.contains(hash)) {
            covered.add(hash);
        }
        return covered.contains(hash);
    }

    private void addIfBorrowed(Location exact) {
        Location file = PathSpelling.plain(exact);
        if (PathSpelling.mayLieInRoots(file) && own.stream().noneMatch(directory -> directory.contains(file))) {
            file.parent().ifPresent(borrowed::add);
        }
    }

    /** While there are too many borrowed directories, replaces the deepest with their parents. */
    private List<Location> coarsened() {
        List<Location> directories = TableDirectories.outermost(borrowed);
        for (int depth = directories.stream().mapToInt(Location::depth).max().orElse(0);
                directories.size() > MAX_BORROWED_DIRECTORIES && depth > 0;
                depth--) {
            int deepest = depth;
            directories = TableDirectories.outermost(Lists.transform(
                    directories, at -> at.depth() < deepest ? at : at.parent().orElse(at)));
        }
        return directories;
    }

    private static long hash(Location file) {
        return Hashing.farmHashFingerprint64()
                .hashUnencodedChars(file.toString())
                .asLong();
    }
}
