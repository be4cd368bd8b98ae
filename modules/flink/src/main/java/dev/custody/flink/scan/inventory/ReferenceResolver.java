package dev.custody.flink.scan.inventory;

import dev.custody.flink.metadata.Metadata;
import dev.custody.flink.metadata.Metadata.Reference;
import dev.custody.flink.scan.inventory.StoredRestorePoint.Fault;
import dev.custody.flink.scan.inventory.StoredRestorePoint.FolderFiles;
import dev.custody.flink.scan.inventory.StoredRestorePoint.Gap;
import dev.custody.storage.InvalidLocationException;
import dev.custody.storage.Location;
import dev.custody.storage.StorageException;
import dev.custody.storage.Store;
import dev.custody.storage.StoredFile;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Matches the names in a {@code _metadata} with real files. */
final class ReferenceResolver {

    private final FileInventory inventory;
    private final Function<Location, Optional<Store>> stores;

    ReferenceResolver(FileInventory inventory, Function<Location, Optional<Store>> stores) {
        this.inventory = inventory;
        this.stores = stores;
    }

    StoredRestorePoint resolve(StoredFile file, @Nullable JobDirectory job, Metadata.Contents metadata) {
        List<FolderFiles> needs = new ArrayList<>();
        List<Gap> gaps = new ArrayList<>();
        for (Metadata.Directory directory : metadata.directories()) {
            inventory.spend(FileInventory.RECORD
                    + (long) FileInventory.REFERENCE * directory.files().size());
            needs.add(resolve(folderOf(directory, file.location()), directory.files(), gaps));
        }
        return new StoredRestorePoint(file, job, metadata.checkpointId(), metadata.kind(), null, needs, gaps);
    }

    /** The directory's location in canonical spelling, or as Flink wrote it if the text is no valid location. */
    static String folderOf(Metadata.Directory directory, Location metadata) {
        String text = metadata.toString();
        String home = directory.relative() ? text.substring(0, text.lastIndexOf('/') + 1) : "";
        return parse(home + directory.path()).map(Location::asPrefix).orElse(home + directory.path());
    }

    private FolderFiles resolve(String folder, List<Reference> references, List<Gap> gaps) {
        Map<String, ListedFile> listed =
                inventory.folder(folder).map(ListedFolder::files).orElse(Map.of());
        IntStream.Builder found = IntStream.builder();
        List<Reference> doubtful = new ArrayList<>();
        for (Reference reference : references) {
            ListedFile file = listed.get(reference.name());
            if (file != null) {
                found.add(file.index());
            }
            if (file == null || file.size() < reference.size()) {
                doubtful.add(reference);
            }
        }
        if (!doubtful.isEmpty()) {
            lookAgain(folder, doubtful, found, gaps);
        }
        return new FolderFiles(folder, found.build().toArray());
    }

    /**
     * Asks the store about files that the listing lacks or has too short. The listing may be older than the checkpoint, or a
     * file may lie in a directory that nobody registered.
     */
    private void lookAgain(String folder, List<Reference> references, IntStream.Builder found, List<Gap> gaps) {
        Map<String, Location> locations = new HashMap<>();
        for (Reference reference : references) {
            parse(folder + reference.name())
                    .filter(location -> location.name().equals(reference.name()))
                    .ifPresent(location -> locations.put(reference.name(), location));
        }
        Optional<Map<Location, StoredFile>> seen =
                parse(folder).flatMap(directory -> stat(directory, locations.values()));
        Map<Location, StoredFile> existing = seen.orElse(Map.of());
        for (Reference reference : references) {
            Location location = locations.get(reference.name());
            StoredFile file = location == null ? null : existing.get(location);
            if (file != null) {
                found.add(inventory.add(file).index());
            }
            if (file == null || file.size() < reference.size()) {
                inventory.spend(FileInventory.RECORD + 2L * reference.name().length());
                Fault unseen = seen.isPresent() ? Fault.ABSENT : Fault.OUT_OF_REACH;
                gaps.add(
                        file == null
                                ? new Gap(folder, reference.name(), reference.size(), unseen, 0)
                                : new Gap(folder, reference.name(), reference.size(), Fault.SHORT, file.size()));
            }
        }
    }

    /** Empty if the store cannot be asked. A damaged name must not fail the scan by pointing at a forbidden place. */
    private Optional<Map<Location, StoredFile>> stat(Location directory, Collection<Location> files) {
        try {
            return stores.apply(directory).map(store -> store.statAll(files));
        } catch (StorageException e) {
            return Optional.empty();
        }
    }

    private static Optional<Location> parse(String text) {
        try {
            return Optional.of(Location.parse(text));
        } catch (InvalidLocationException e) {
            return Optional.empty();
        }
    }
}
