package dev.custody.cleanup;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import dev.custody.cleanup.trash.BinStore;
import dev.custody.cleanup.trash.BinUpkeep;
import dev.custody.cleanup.trash.DepositStore;
import dev.custody.cleanup.trash.Healing;
import dev.custody.cleanup.trash.OriginalTimes;
import dev.custody.cleanup.trash.PutBack;
import dev.custody.cleanup.trash.TrashLookup;
import dev.custody.cleanup.trash.TrashedFile;
import dev.custody.cleanup.trash.TrashedFile.State;
import dev.custody.cleanup.undo.KeptFiles;
import dev.custody.storage.Location;
import dev.custody.storage.StoredFile;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** What the owners of files can ask of the trash. */
@Service
public class Trash implements TrashLookup {

    private static final int LOOKED_UP_AT_A_TIME = 10_000;

    private final BinStore bins;
    private final BinUpkeep upkeep;
    private final Healing healing;
    private final DepositStore deposits;
    private final KeptFiles kept;
    private final OriginalTimes times;
    private final RootFence fence;
    private final PutBack putBack;

    Trash(
            BinStore bins,
            BinUpkeep upkeep,
            Healing healing,
            DepositStore deposits,
            KeptFiles kept,
            OriginalTimes times,
            RootFence fence,
            PutBack putBack) {
        this.bins = bins;
        this.upkeep = upkeep;
        this.healing = healing;
        this.deposits = deposits;
        this.kept = kept;
        this.times = times;
        this.fence = fence;
        this.putBack = putBack;
    }

    /**
     * Puts back those of some needed and missing files that the trash has, and returns them. It moves files and commits by
     * itself, so the caller must hold no lock. It leaves a root alone that is frozen or that this node may not write to.
     *
     * @param isTheOne sees a file as it was before its deletion. Where names can be reused, it must refuse an older namesake
     * @param why a sentence for the audit log that says what needs them
     */
    @Transactional(propagation = Propagation.NOT_SUPPORTED)
    @Override
    public Set<Location> heal(Collection<Location> missing, Predicate<StoredFile> isTheOne, String why) {
        List<TrashedFile> found = new ArrayList<>();
        for (List<Location> some : Iterables.partition(missing, LOOKED_UP_AT_A_TIME)) {
            upkeep.settleMovesFrom(some);
            found.addAll(newestOf(some, isTheOne).values());
        }
        Map<Location, Boolean> trusted = new HashMap<>();
        found.removeIf(file -> !trusted.computeIfAbsent(file.bin().directory(), fence::isTrusted));
        // A file whose place is taken stays in the trash, and would doubt its plan each time that the owner is asked.
        putBack.plansWithVacantPlaces(found).forEach(deposits::doubt);
        return found.isEmpty() ? Set.of() : healing.restore(found, file -> why);
    }

    /** Those of the files that the trash has, or that may be on their way there. */
    public Set<Location> among(Collection<Location> files) {
        Set<Location> found = new HashSet<>();
        for (List<Location> some : Iterables.partition(files, LOOKED_UP_AT_A_TIME)) {
            bins.from(some, State.LEAVING, State.TRASHED).forEach(file -> found.add(file.location()));
        }
        return found;
    }

    /** The places of the files that a plan has in the trash now. */
    public Set<Location> filesOf(UUID plan) {
        return deposits.of(plan).stream()
                .flatMap(deposit -> bins.of(deposit).stream())
                .flatMap(bin -> bins.files(bin, State.TRASHED).stream())
                .map(TrashedFile::location)
                .collect(toSet());
    }

    /** Where the trash has the newest copy of a file, for an owner that has to read it to know what else it needs. */
    public Optional<StoredFile> copyOf(Location file) {
        return Optional.ofNullable(newestOf(List.of(file), any -> true).get(file))
                .map(found -> new StoredFile(
                        found.copy(), found.original().size(), found.original().modifiedAt()));
    }

    /** The plan that moved the trash's newest copy of a file there. */
    public Optional<UUID> planOf(Location file) {
        return bins.from(List.of(file), State.TRASHED).stream()
                .findFirst()
                .map(found -> found.bin().plan());
    }

    private Map<Location, TrashedFile> newestOf(List<Location> files, Predicate<StoredFile> isTheOne) {
        return bins.from(files, State.TRASHED).stream()
                .filter(file -> isTheOne.test(file.original()))
                .collect(toMap(TrashedFile::location, file -> file, (newer, older) -> newer));
    }

    /** Has owners asked about all that they have in the trash now, because they have learned of something that may need it. */
    public void askAgain(String... owners) {
        deposits.makeDue(owners);
    }

    /**
     * When the question about a plan's files arose that its owner is being asked. What the owner has found out since then, for
     * another plan, is fresh enough for this one. So that it cannot miss the news behind an {@link #askAgain}, this waits until
     * that is committed: read the time, call this, and only then look.
     */
    public Optional<Instant> askedSince(UUID plan) {
        return deposits.lastQuestion(plan);
    }

    /** Those of the files that a person has put back and not released, each with a sentence that says so. */
    public Map<Location, String> keptAmong(Collection<Location> files) {
        return kept.among(files);
    }

    /** All such files whose names end like this, each with its plan. An owner has to keep what they refer to. */
    public Map<Location, UUID> keptEndingWith(String suffix) {
        return kept.endingWith(suffix);
    }

    /** Has an undone plan keep further files, such as those that its own refer to, until it is released. */
    public void keep(UUID plan, Collection<Location> files) {
        Iterables.partition(files, LOOKED_UP_AT_A_TIME).forEach(some -> kept.add(plan, some));
    }

    /** The owner's plans for this scope that keep any such file. */
    public List<UUID> plansKeeping(String owner, String scope) {
        return kept.plansOf(owner, scope);
    }

    /** For a person's new request to delete what they had put back with this plan. */
    public void release(UUID plan) {
        kept.release(plan);
    }

    /** The same for everything that is kept in a directory, by whichever plan. */
    public void releaseBelow(Location directory) {
        kept.releaseBelow(directory);
    }

    /** When those of the files that were put back had really been written, where the store shows a later time. */
    @Override
    public Map<Location, Instant> originalTimes(Collection<StoredFile> files) {
        putBack.noteArrivals(files);
        return files.isEmpty() ? Map.of() : times.of(files);
    }

    /** The files below a directory that are worth asking {@link #originalTimes} about, for an owner that lists millions. */
    public List<Location> redatedBelow(Location directory) {
        return times.below(directory);
    }
}
