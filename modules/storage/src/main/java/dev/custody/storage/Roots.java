package dev.custody.storage;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** All the places that Custody may touch. No two overlap, so a location has at most one root. */
public final class Roots implements AutoCloseable {

    private final List<Root> roots;

    private Roots(List<Root> roots) {
        this.roots = List.copyOf(roots);
    }

    /**
     * Checks the settings. It creates nothing and uses no network, so a store that is down does not stop a start.
     *
     * @throws InvalidRootException naming the first setting that is wrong
     */
    public static Roots open(Map<String, RootSettings> settingsByName) {
        List<RootDefinition> definitions = new ArrayList<>();
        List<Root> roots = new ArrayList<>();
        new TreeMap<>(settingsByName).forEach((name, settings) -> {
            RootDefinition definition = RootDefinition.of(name, settings);
            definitions.forEach(earlier -> requireApart(definition, earlier));
            definitions.add(definition);
            Location location = definition.location();
            roots.add(new Root(definition, location.provider().open(name, location, settings)));
        });
        return new Roots(roots);
    }

    /** One read-only root, for a command that is given a directory and no configuration. */
    public static Roots around(Location directory, RootSettings options) {
        return open(Map.of("scanned", directory.provider().readOnlyAround(directory, options)));
    }

    private static void requireApart(RootDefinition root, RootDefinition other) {
        if (root.overlaps(other)) {
            String how = root.location().overlaps(other.location()) ? "" : " through a symbolic link";
            throw new InvalidRootException(
                    root.name(),
                    "location",
                    "(%s) overlaps %s (%s)%s; roots may not be nested or equal, so move or remove one"
                            .formatted(
                                    root.location(),
                                    InvalidRootException.setting(other.name(), "location"),
                                    other.location(),
                                    how));
        }
    }

    /** In the order of their names. */
    public List<Root> all() {
        return roots;
    }

    public Optional<Root> named(String name) {
        return roots.stream().filter(root -> root.name().equals(name)).findFirst();
    }

    public Optional<Root> containing(Location location) {
        for (Root root : roots) {
            if (root.location().contains(location)) {
                return Optional.of(root);
            }
        }
        return Optional.empty();
    }

    /** Those of the locations that lie in a root. */
    public List<Location> within(Collection<Location> locations) {
        return locations.stream()
                .filter(location -> containing(location).isPresent())
                .toList();
    }

    /** The {@link Location#possibleTwinIn other places} in these roots that a location may stand for. */
    public List<Location> possibleTwinsOf(Location location) {
        return roots.stream()
                .map(Root::location)
                .flatMap(root -> location.possibleTwinIn(root).filter(root::contains).stream())
                .toList();
    }

    /** The location, and then its {@link #possibleTwinsOf possible twins}: all that must stay if it is needed. */
    public Stream<Location> meaningsOf(Location location) {
        return Stream.concat(Stream.of(location), possibleTwinsOf(location).stream());
    }

    /** The store of the root that a location lies in, or a {@link StorageException} if it lies in none. */
    public Store storeOf(Location location) {
        return containing(location)
                .orElseThrow(() -> StorageException.cannot(
                        "reach", location, "it is in no root. Add one for it under custody.storage.roots"))
                .store();
    }

    @Override
    public void close() {
        roots.forEach(Root::close);
    }
}
