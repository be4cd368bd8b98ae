package dev.custody.iceberg;

import dev.custody.storage.Location;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Manifest lists and manifests of one table, reduced to what they name. Such files are written once, so this never goes stale. */
record Parsed(Map<Location, List<Manifest>> lists, Map<Manifest, List<Location>> manifests) {

    // A 64-bit JVM with compressed references: a location with its string, a map entry with its list, a manifest.
    private static final int LOCATION_BYTES = 64;
    private static final int ENTRY_BYTES = 88;
    private static final int MANIFEST_BYTES = 32;
    private static final int REFERENCE_BYTES = 4;

    static Parsed empty() {
        return new Parsed(new ConcurrentHashMap<>(), new ConcurrentHashMap<>());
    }

    /** An estimate of its memory. A walk keeps one object for each file, so each counts once. */
    long bytes() {
        Set<Location> locations = new HashSet<>(lists.keySet());
        long references = lists.values().stream().mapToLong(List::size).sum();
        for (Map.Entry<Manifest, List<Location>> manifest : manifests.entrySet()) {
            locations.add(manifest.getKey().location());
            locations.addAll(manifest.getValue());
            references += manifest.getValue().size();
        }
        return references * REFERENCE_BYTES
                + (long) lists.size() * ENTRY_BYTES
                + (long) manifests.size() * (ENTRY_BYTES + MANIFEST_BYTES)
                + locations.stream()
                        .mapToLong(
                                location -> LOCATION_BYTES + location.toString().length())
                        .sum();
    }
}
