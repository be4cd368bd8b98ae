package dev.custody.registry;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Iterators;
import com.google.common.collect.Maps;
import dev.custody.cleanup.RootFence;
import dev.custody.cleanup.Trash;
import dev.custody.pipelines.Pipeline;
import dev.custody.registry.ack.AckStore;
import dev.custody.registry.file.FileIds;
import dev.custody.registry.file.FileStore;
import dev.custody.registry.file.RegisteredFile;
import dev.custody.registry.file.StateFile;
import dev.custody.registry.verify.FileChecklist;
import dev.custody.registry.verify.LostFiles;
import dev.custody.registry.withdrawal.WithdrawalStore;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import dev.custody.storage.Store;
import dev.custody.storage.StoredFile;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;

/**
 * Checks that storage has the files of checkpoints, and puts back those that it finds in the trash. That is storage I/O, so callers must not hold a pipeline's lock.
 */
@Service
public class CheckpointVerifier {

    public static final int LISTED_AT_A_TIME = 2000;

    private final Roots roots;
    private final FileStore files;
    private final AckStore ackStore;
    private final Checkpoints checkpoints;
    private final Manifests manifests;
    private final LostFiles lostFiles;
    private final RootFence fence;
    private final WithdrawalStore withdrawals;
    private final Trash trash;

    CheckpointVerifier(
            Roots roots,
            FileStore files,
            AckStore ackStore,
            Checkpoints checkpoints,
            Manifests manifests,
            LostFiles lostFiles,
            RootFence fence,
            WithdrawalStore withdrawals,
            Trash trash) {
        this.roots = roots;
        this.files = files;
        this.ackStore = ackStore;
        this.checkpoints = checkpoints;
        this.manifests = manifests;
        this.lostFiles = lostFiles;
        this.fence = fence;
        this.withdrawals = withdrawals;
        this.trash = trash;
    }

    /** What earlier verifications found lost of a checkpoint's files; empty if nothing. This alone does no storage I/O. */
    public Optional<String> knownLoss(Pipeline pipeline, Checkpoint checkpoint) {
        return lostFiles.knownLossOf(pipeline, checkpoint);
    }

    /**
     * Describes the files that a pending checkpoint wrote and that are absent or of another size; empty if there are
     * none.
     */
    public Optional<String> findLossAmongNewFiles(Pipeline pipeline, Checkpoint pending) {
        LongStream.Builder listed = LongStream.builder();
        listRegistered(pipeline, pending.location(), (file, stored) -> {
            if (FileChecklist.confirms(stored, file)) {
                listed.add(file.id());
            }
        });
        FileIds present = FileIds.of(listed.build());
        // The files that are registered in its directory are those that it has counted as new.
        if (present.size() == pending.size().newFiles()) {
            return Optional.empty();
        }
        return lostFiles.describe(
                pipeline, confirmLost(pipeline, files.writtenBy(pending).filter(id -> !present.contains(id))));
    }

    /**
     * Describes what a completed checkpoint has lost; empty if it is whole. Every checkpoint that has a lost file is
     * marked broken.
     */
    public Optional<String> findLoss(Pipeline pipeline, Checkpoint checkpoint) {
        if (checkpoint.knownOnlyByManifest()) {
            return findLossByManifest(checkpoint.location());
        }
        Location directory = checkpoint.trigger().base() == null ? checkpoint.location() : pipeline.home();
        FileIds expected = ackStore.fileIds(pipeline.id(), List.of(checkpoint.id()));
        FileChecklist checklist = listAgainst(pipeline, directory, expected);
        return lostFiles
                .describe(pipeline, recordLosses(pipeline, checklist))
                .or(() -> unregistered(checkpoint, checklist.absent()));
    }

    /** A manifest that lies in the trash comes back last, and only if the rest is whole. */
    private Optional<String> findLossByManifest(Location directory) {
        Location file = Manifests.in(directory);
        Optional<Manifest> manifest = manifests.read(directory);
        if (manifest.isPresent()) {
            return findLoss(directory, manifest.get());
        }
        return trash.copyOf(file)
                .map(manifests::read)
                .flatMap(trashed -> findLoss(directory, trashed))
                .or(() -> {
                    trash.heal(List.of(file), any -> true, "A pipeline has restored from " + directory + ".");
                    return roots.storeOf(file).stat(file).isPresent()
                            ? Optional.empty()
                            : Optional.of(file + " is gone.");
                });
    }

    /** Only a bug could remove the row of a kept checkpoint's file. Such a checkpoint must not be reported as whole. */
    private Optional<String> unregistered(Checkpoint checkpoint, FileIds absent) {
        boolean rowsGone =
                absent.chunks().stream().anyMatch(ids -> files.byId(ids).size() < ids.size());
        return rowsGone
                        && checkpoints
                                .find(checkpoint.pipelineId(), checkpoint.id())
                                .filter(Checkpoint::kept)
                                .isPresent()
                ? Optional.of("The registry has no record of some of its files.")
                : Optional.empty();
    }

    /** Describes what is lost of a checkpoint that only its manifest describes; empty if it is whole. */
    public Optional<String> findLoss(Location directory, Manifest manifest) {
        Iterator<StateFile> all =
                manifest.tasks().stream().flatMap(task -> task.files().stream()).iterator();
        for (Iterator<List<StateFile>> chunks = Iterators.partition(all, LISTED_AT_A_TIME); chunks.hasNext(); ) {
            Map<Location, Long> sizes = new TreeMap<>();
            chunks.next().forEach(file -> sizes.put(manifest.locate(directory, file), file.size()));
            Map<Location, Long> absent = absentAmong(directory, sizes);
            if (!absent.isEmpty()) {
                fence.requireOwnMarker(directory);
                Optional<String> loss = absentAfterHealing(directory, absent).entrySet().stream()
                        .findFirst()
                        .map(file -> LostFiles.describeLoss(file.getKey(), file.getValue(), 0));
                if (loss.isPresent()) {
                    return loss;
                }
            }
        }
        return Optional.empty();
    }

    /** True if each of the checkpoint's lost files is only archived, and so can be brought back. */
    boolean isOnlyArchived(Pipeline pipeline, Checkpoint broken) {
        FileIds lost = files.lost(pipeline.id());
        Location home = pipeline.home();
        return ackStore.fileIds(pipeline.id(), List.of(broken.id())).filter(lost::contains).chunks().stream()
                .map(files::byId)
                .allMatch(chunk -> {
                    Map<Location, StoredFile> stored = roots.storeOf(home)
                            .statAll(chunk.stream()
                                    .map(file -> home.resolve(file.path()))
                                    .toList());
                    return chunk.stream().allMatch(file -> hasSize(stored.get(home.resolve(file.path())), file.size()));
                });
    }

    /** Checks the files of all kept checkpoints with one listing. */
    public void recordLossesOfKept(Pipeline pipeline) {
        FileIds expected = keptFiles(pipeline);
        if (!expected.isEmpty()) {
            recordLosses(pipeline, listAgainst(pipeline, pipeline.home(), expected));
        }
    }

    public FileIds keptFiles(Pipeline pipeline) {
        return ackStore.fileIds(
                pipeline.id(),
                checkpoints.unreleased(pipeline).stream()
                        .filter(Checkpoint::kept)
                        .map(Checkpoint::id)
                        .toList());
    }

    /**
     * Records what a listing found, and returns the files that are lost. A known loss may be newer than the listing, so only
     * another look ends it.
     */
    public FileIds recordLosses(Pipeline pipeline, FileChecklist checklist) {
        FileIds knownLost = files.lost(pipeline.id()).filter(checklist.expected()::contains);
        FileIds suspects = FileIds.of(LongStream.concat(checklist.absent().stream(), knownLost.stream()));
        FileIds lost = confirmLost(pipeline, suspects);
        lostFiles.record(pipeline, lost, knownLost.filter(id -> !lost.contains(id)));
        return lost;
    }

    private FileChecklist listAgainst(Pipeline pipeline, Location directory, FileIds expected) {
        FileChecklist checklist = new FileChecklist(expected);
        listRegistered(pipeline, directory, checklist::tickOff);
        return checklist;
    }

    private void listRegistered(Pipeline pipeline, Location directory, BiConsumer<RegisteredFile, StoredFile> each) {
        Location home = pipeline.home();
        try (Stream<StoredFile> listing = roots.storeOf(directory).list(directory)) {
            Iterators.partition(listing.iterator(), LISTED_AT_A_TIME).forEachRemaining(listed -> {
                Map<String, StoredFile> byPath = listed.stream()
                        .collect(toMap(file -> home.relativize(file.location()), file -> file, (a, b) -> b));
                files.byPath(pipeline.id(), byPath.keySet())
                        .forEach((path, file) -> each.accept(file, requireNonNull(byPath.get(path))));
            });
        }
    }

    /**
     * Looks again at each file that the listing lacked, and then at the file's row. A row is removed before its file is
     * deleted, so a file that is absent and afterwards still registered was lost, and not released during the listing.
     * That reasoning holds only if this is the storage that the database knows, which the root's marker shows.
     */
    private FileIds confirmLost(Pipeline pipeline, FileIds unlisted) {
        Location home = pipeline.home();
        LongStream.Builder lost = LongStream.builder();
        for (List<Long> ids : unlisted.chunks()) {
            Map<Location, RegisteredFile> suspects = byLocation(home, files.byId(ids));
            Map<Location, Long> absent = absentAmong(home, Maps.transformValues(suspects, RegisteredFile::size));
            if (!absent.isEmpty()) {
                fence.requireOwnMarker(home);
                Map<Location, RegisteredFile> needed = byLocation(
                        home,
                        stillNeeded(
                                pipeline,
                                Maps.filterKeys(suspects, absent::containsKey).values()));
                absentAfterHealing(home, Maps.transformValues(needed, RegisteredFile::size))
                        .keySet()
                        .forEach(file ->
                                lost.add(requireNonNull(needed.get(file)).id()));
            }
        }
        return FileIds.of(lost.build());
    }

    /** A withdrawn file loses its row only after it has left, so the withdrawals are read before the rows. */
    private List<RegisteredFile> stillNeeded(Pipeline pipeline, Collection<RegisteredFile> absent) {
        FileIds withdrawn = ackStore.fileIds(pipeline.id(), withdrawals.withdrawnCheckpoints(pipeline.id()));
        // A thinned checkpoint can share files with a kept one.
        FileIds kept = withdrawn.isEmpty() ? withdrawn : keptFiles(pipeline);
        return files.byId(absent.stream()
                .map(RegisteredFile::id)
                .filter(id -> !withdrawn.contains(id) || kept.contains(id))
                .toList());
    }

    /** It looks again at all of them, since someone else may have put a file back meanwhile. */
    private Map<Location, Long> absentAfterHealing(Location directory, Map<Location, Long> sizes) {
        trash.heal(
                sizes.keySet(),
                file -> Objects.equals(sizes.get(file.location()), file.size()),
                "A checkpoint in " + directory + " has it.");
        return absentAmong(directory, sizes);
    }

    /** The files that cannot be read or have another size than this, in order of location. */
    private Map<Location, Long> absentAmong(Location directory, Map<Location, Long> sizes) {
        Map<Location, StoredFile> stored = readable(directory, sizes.keySet());
        return new TreeMap<>(Maps.filterEntries(sizes, file -> !hasSize(stored.get(file.getKey()), file.getValue())));
    }

    private static Map<Location, RegisteredFile> byLocation(Location home, List<RegisteredFile> files) {
        return Maps.uniqueIndex(files, file -> home.resolve(file.path()));
    }

    /** The wanted files that can be read now. An archived file is as good as absent to a job that restores. */
    private Map<Location, StoredFile> readable(Location directory, Collection<Location> wanted) {
        Store store = roots.storeOf(directory);
        Map<Location, StoredFile> stored = new HashMap<>(store.statAll(wanted));
        stored.keySet().removeAll(store.archivedAmong(stored.values()));
        return stored;
    }

    private static boolean hasSize(@Nullable StoredFile stored, long size) {
        return stored != null && stored.size() == size;
    }
}
