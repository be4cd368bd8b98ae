package dev.custody.iceberg.warehouse;

import dev.custody.iceberg.files.PathSpelling;
import dev.custody.iceberg.neighbour.NeighbourSearch.Neighbourhood;
import dev.custody.storage.Location;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Who uses which directories, according to the catalogs and the claims. */
final class Occupancy {
    /** By a directory's text, which ends in a slash so that those below it follow it. */
    private final NavigableMap<String, String> reasons = new TreeMap<>();

    private final Set<Location> tableDirectories = new HashSet<>();
    private final List<String> blindSpots = new ArrayList<>();

    /** Whatever was added before stays. */
    Occupancy add(Neighbourhood tables) {
        blindSpots.addAll(tables.blindSpots());
        tables.neighbours().forEach(table -> {
            tableDirectories.addAll(table.usage().directories());
            table.usage()
                    .directories()
                    .forEach(directory -> put(directory, "%s is at %s.".formatted(table.name(), directory)));
            table.usage()
                    .borrowed()
                    .forEach(directory ->
                            put(directory, "%s has or had files in %s.".formatted(table.name(), directory)));
        });
        return this;
    }

    Occupancy addClaims(Map<Location, String> holders) {
        holders.forEach((directory, holder) -> put(directory, "%s belongs to %s.".formatted(directory, holder)));
        return this;
    }

    private void put(Location directory, String reason) {
        reasons.putIfAbsent(PathSpelling.plain(directory).asPrefix(), reason);
    }

    /** True for the location or a write path of a table or view. */
    boolean isTableDirectory(Location directory) {
        return tableDirectories.contains(directory);
    }

    /** What no catalog shows may lie anywhere. */
    Optional<String> blindSpot() {
        return blindSpots.stream().findFirst();
    }

    /** Says who uses this directory, one within it, or one around it. */
    Optional<String> whyInUse(Location directory) {
        Optional<String> within = Optional.ofNullable(reasons.ceilingEntry(directory.asPrefix()))
                .filter(used -> used.getKey().startsWith(directory.asPrefix()))
                .map(Map.Entry::getValue);
        return within.or(() -> Stream.iterate(
                        directory.parent(), Optional::isPresent, at -> at.flatMap(Location::parent))
                .flatMap(at -> Stream.ofNullable(reasons.get(at.orElseThrow().asPrefix())))
                .findFirst());
    }
}
