package dev.custody.cleanup.trash;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import com.google.common.io.ByteSource;
import dev.custody.cleanup.RootFence;
import dev.custody.cleanup.trash.TrashedFile.State;
import dev.custody.storage.Deleter;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.StorageException;
import dev.custody.storage.Store;
import dev.custody.storage.StoredFile;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Takes files out of the trash and back to their places, never over another file. It is safe to repeat, and to run twice at once. */
@Component
public class PutBack {

    private final BinStore bins;
    private final BinUpkeep upkeep;
    private final OriginalTimes times;
    private final RootFence fence;

    PutBack(BinStore bins, BinUpkeep upkeep, OriginalTimes times, RootFence fence) {
        this.bins = bins;
        this.upkeep = upkeep;
        this.times = times;
        this.fence = fence;
    }

    /**
     * Reverses the order of deletion, so that a file such as {@code _metadata} is back only when what it refers to is. It
     * throws at the first bin in which the store fails a file.
     *
     * @param restored is told of each bin's files as they come back, so that it misses none if a later one fails
     * @return the files that another try would not bring back either, each with the reason
     */
    Map<Location, String> run(Collection<TrashedFile> files, Consumer<List<TrashedFile>> restored) {
        Map<Location, String> left = new TreeMap<>();
        files.stream().collect(groupingBy(file -> file.bin().id())).values().stream()
                .sorted(Comparator.comparingInt(ofBin -> -ofBin.get(0).bin().stage()))
                .forEach(ofBin -> left.putAll(restore(ofBin.get(0).bin(), ofBin, restored)));
        return left;
    }

    /** The same, for a person's request, which the audit log has already. */
    public Map<Location, String> run(Collection<TrashedFile> files) {
        return run(files, restored -> {});
    }

    /** The plans of those of the files in whose places storage has nothing. */
    public Set<UUID> plansWithVacantPlaces(Collection<TrashedFile> files) {
        Set<UUID> plans = new HashSet<>();
        files.stream()
                .collect(groupingBy(TrashedFile::bin, mapping(TrashedFile::location, toSet())))
                .forEach((bin, places) -> {
                    if (fence.rootOf(bin.directory()).store().statAll(places).size() < places.size()) {
                        plans.add(bin.plan());
                    }
                });
        return plans;
    }

    /** Records the original times of those of the files that a put-back has copied to their places, and has yet to record. */
    public void noteArrivals(Collection<StoredFile> files) {
        Set<Location> copied = files.stream()
                .map(StoredFile::location)
                .filter(Location::isInObjectStore)
                .collect(toSet());
        for (TrashedFile file : copied.isEmpty() ? List.<TrashedFile>of() : bins.from(copied, State.TRASHED)) {
            Look look = new Look(fence.rootOf(file.location()).store(), List.of(file));
            if (look.isBack(file)) {
                times.record(List.of(file), look::inPlace);
            }
        }
    }

    /** The second look judges the moves, since one can fail to a concurrent put-back, or succeed and lose its answer. */
    private Map<Location, String> restore(Bin bin, List<TrashedFile> files, Consumer<List<TrashedFile>> restored) {
        fence.requireWritable(bin.directory());
        fence.verify(bin.directory());
        Root root = fence.rootOf(bin.directory());
        Look before = new Look(root.store(), files);
        List<Deleter.Move> moves = files.stream()
                .filter(file -> before.copyOf(file) != null && before.inPlace(file) == null)
                .map(file -> new Deleter.Move(requireNonNull(before.copyOf(file)), file.location(), true))
                .toList();
        // Where a late delete could take a file again, the copies stay until the bin is tidied.
        boolean mayRemove = upkeep.threatened(files).isEmpty();
        Map<Location, StorageException> failures = root.deleter().move(moves, ready -> mayRemove);
        Set<Location> moved = moves.stream()
                .map(Deleter.Move::from)
                .filter(copy -> !failures.containsKey(copy))
                .collect(toSet());
        Look after = moves.isEmpty() ? before : new Look(root.store(), files);

        List<TrashedFile> back = new ArrayList<>();
        List<TrashedFile> lost = new ArrayList<>();
        Map<Location, String> left = new HashMap<>();
        StorageException failure = null;
        for (TrashedFile file : files) {
            if (moved.contains(file.copy()) ? after.inPlace(file) != null : after.isBack(file)) {
                back.add(file);
            } else if (after.copyOf(file) == null) {
                lost.add(file);
                left.put(file.location(), "Its copy is gone from the trash.");
            } else if (after.inPlace(file) != null || isNameTaken(failures.get(file.copy()))) {
                left.put(
                        file.location(),
                        "Another file has its name now. It stays in the trash, at " + file.copy() + ".");
            } else {
                failure = failures.getOrDefault(
                        file.copy(),
                        new StorageException(
                                StorageException.Kind.FAILED, file.location() + " was deleted again at once.", null));
            }
        }
        times.record(back, after::inPlace);
        restored.accept(bins.change(bin, back, State.TRASHED, State.RESTORED));
        bins.change(bin, lost, State.TRASHED, State.PURGED);
        if (failure != null) {
            throw failure;
        }
        return left;
    }

    /** A look shows only files, and not a directory or a link that is in the way. */
    private static boolean isNameTaken(@Nullable StorageException failure) {
        return failure != null && failure.kind() == StorageException.Kind.NAME_TAKEN;
    }

    /** What storage has of some files, in the trash and in their places. */
    private static final class Look {

        private final Store store;
        private final Map<Location, StoredFile> copies;
        private final Map<Location, StoredFile> places;

        /** In the direction of the move, so that a file which moves meanwhile is seen twice, and not missed. */
        Look(Store store, List<TrashedFile> files) {
            this.store = store;
            this.copies = store.statAll(files.stream().map(TrashedFile::copy).toList());
            this.places =
                    store.statAll(files.stream().map(TrashedFile::location).toList());
        }

        @Nullable
        StoredFile copyOf(TrashedFile file) {
            return copies.get(file.copy());
        }

        @Nullable
        StoredFile inPlace(TrashedFile file) {
            return places.get(file.location());
        }

        /** While the copy exists, only the bytes can tell a put-back that was cut short from a newer file of the same size. */
        boolean isBack(TrashedFile file) {
            StoredFile found = inPlace(file);
            if (found == null || found.size() != file.original().size()) {
                return false;
            }
            try {
                return copyOf(file) == null || bytesOf(file.copy()).contentEquals(bytesOf(file.location()));
            } catch (IOException | StorageException e) {
                if (store.stat(file.copy()).isEmpty()) {
                    return true;
                }
                throw new StorageException(
                        StorageException.Kind.FAILED,
                        "Cannot compare " + file.location() + " with its copy in the trash: " + e.getMessage(),
                        e);
            }
        }

        private ByteSource bytesOf(Location file) {
            return new ByteSource() {
                @Override
                public InputStream openStream() {
                    return store.open(file, 0);
                }
            };
        }
    }
}
