package dev.custody.flink.scan.verdict;

import dev.custody.cleanup.FileOwner;
import dev.custody.cleanup.PlanFile;
import dev.custody.cleanup.Verdict;
import dev.custody.flink.layout.EntropyPattern;
import dev.custody.flink.layout.FlinkLayout;
import dev.custody.flink.metadata.FlinkMetadataReader;
import dev.custody.flink.scan.input.ScanEvidence;
import dev.custody.flink.scan.input.ScanInput;
import dev.custody.flink.scan.input.ScanTrash;
import dev.custody.flink.scan.inventory.ReadAhead;
import dev.custody.flink.scan.inventory.SavepointInspection;
import dev.custody.flink.scan.inventory.ScanProgress;
import dev.custody.flink.scan.inventory.ScanTooLargeException;
import dev.custody.flink.scan.inventory.StorageContents;
import dev.custody.flink.scan.inventory.StorageReader;
import dev.custody.flink.scan.inventory.StorageReader.AfterListing;
import dev.custody.flink.scan.inventory.StoredRestorePoint;
import dev.custody.flink.scan.report.ScanReport;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.StoredFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Scans Flink's state directories: reads storage, and then judges each file. A scan throws a {@code StorageException} if a
 * directory cannot be listed whole, and a {@link ScanTooLargeException} if the heap is too small for the files.
 */
public final class StateScanner {

    private static final int PASSES = 3;
    /** Bytes of heap allowed for each file. A file takes less than half of this, which leaves the rest to other work. */
    private static final int HEAP_PER_FILE = 380;
    /** What has been parsed ahead may take an eighth of the heap, out of that rest. */
    private static final long READ_AHEAD_BYTES = Runtime.getRuntime().maxMemory() / 8;

    private final Function<Location, Optional<Root>> roots;
    private final long readerHeapBytes;
    private final ScanTrash trash;

    /**
     * Starts no process, since each scan starts a {@code _metadata} reader of its own.
     *
     * @param roots gives the root that a location lies in
     */
    public StateScanner(Function<Location, Optional<Root>> roots, long readerHeapBytes) {
        this(roots, readerHeapBytes, ScanTrash.NONE);
    }

    public StateScanner(Function<Location, Optional<Root>> roots, long readerHeapBytes, ScanTrash trash) {
        this.trash = trash;
        this.roots = roots;
        this.readerHeapBytes = readerHeapBytes;
    }

    /** Reads all of storage, and then hands over a verdict for each file. */
    public ScanReport run(
            ScanInput input, AfterListing afterListing, Consumer<PlanFile> verdicts, ScanProgress progress) {
        StorageContents storage =
                readWhole(input, afterListing, progress).orElseGet(() -> read(input, afterListing, progress));
        return judge(storage, input, verdicts, progress);
    }

    /** Reads all of storage, for a caller who will judge it under several sets of options. */
    public StorageContents read(ScanInput input, ScanProgress progress) {
        return read(input, Map::of, progress);
    }

    public ScanReport judge(
            StorageContents storage, ScanInput input, Consumer<PlanFile> verdicts, ScanProgress progress) {
        List<ScanReport.BrokenRestorePoint> archived = ArchivedFiles.breaking(storage, input, roots);
        return new ScanJudge(storage, input, inSameRoot(input), true)
                .judge(verdicts, progress)
                .alsoBroken(archived);
    }

    /** Empty if the trash had files that a restore point lacked. They are back then, and storage has to be read again. */
    private Optional<StorageContents> readWhole(ScanInput input, AfterListing afterListing, ScanProgress progress) {
        StorageContents storage = read(input, afterListing, progress);
        boolean healed = false;
        for (StoredRestorePoint point : storage.restorePoints()) {
            List<Location> absent = point.gaps().stream()
                    .filter(gap -> gap.fault() == StoredRestorePoint.Fault.ABSENT)
                    .map(gap -> Location.verbatim(gap.text()))
                    .toList();
            healed |= !absent.isEmpty() && trash.heal(point.directory(), absent);
        }
        return healed ? Optional.empty() : Optional.of(storage);
    }

    /** Reads every {@code _metadata}, and judges nothing. */
    public StorageContents survey(List<Location> directories, StorageReader.Reader reader) {
        return read(directories, reader, Map::of, List.of(), ScanProgress.NONE);
    }

    /**
     * Scans again for a plan that is being applied. A retired {@code _metadata} is judged as before. For every other file,
     * each {@code _metadata} that still exists counts, so no file is deleted before all that refers to it has really gone.
     */
    public FileOwner.Proof recheck(ScanInput input, AfterListing afterListing) {
        StorageContents storage = read(input, afterListing, ScanProgress.NONE);
        SparedFiles spared = new SparedFiles();
        for (boolean retiring : List.of(true, false)) {
            Consumer<PlanFile> collect = file -> {
                if (file.verdict() != Verdict.ORPHAN && FlinkLayout.isMetadata(file.location()) == retiring) {
                    spared.add(file.location(), file.reason());
                }
            };
            new ScanJudge(storage, input, inSameRoot(input), retiring).judge(collect, ScanProgress.NONE);
        }
        return spared;
    }

    /**
     * Reads every {@code _metadata} to learn whether any needs a savepoint's files. As in a scan, an unreadable
     * {@code _metadata} counts if it lies in the savepoint's root, or if its job descends from the savepoint.
     */
    public SavepointInspection inspectSavepoint(
            Location savepoint,
            List<Location> directories,
            Set<StoredFile> setAside,
            List<ScanEvidence.RestoredJob> restoredJobs) {
        return new SavepointInspection(
                savepoint,
                read(
                        outermost(Stream.concat(Stream.of(savepoint), directories.stream())),
                        Map::of,
                        List.of(),
                        ScanProgress.NONE),
                point -> !setAside.contains(point.metadata())
                        && (roots.apply(point.location()).equals(roots.apply(savepoint))
                                || restoredJobs.stream()
                                        .anyMatch(restored -> restored.wrote(point.directory())
                                                && restored.sources().contains(savepoint))));
    }

    /** The directories that lie in none of the others. */
    public static List<Location> outermost(Stream<Location> directories) {
        List<Location> outermost = new ArrayList<>();
        directories.sorted().forEach(directory -> {
            if (outermost.stream().noneMatch(outer -> outer.contains(directory))) {
                outermost.add(directory);
            }
        });
        return outermost;
    }

    private StorageContents read(ScanInput input, AfterListing afterListing, ScanProgress progress) {
        return read(
                outermost(Stream.concat(input.directories().stream(), input.others().stream())),
                afterListing,
                input.entropyPatterns(),
                progress);
    }

    private StorageContents read(
            List<Location> directories, AfterListing afterListing, List<EntropyPattern> known, ScanProgress progress) {
        try (FlinkMetadataReader parser = new FlinkMetadataReader(readerHeapBytes);
                ReadAhead reader = new ReadAhead(parser::read, READ_AHEAD_BYTES)) {
            return read(directories, reader, afterListing, known, progress);
        }
    }

    private StorageContents read(
            List<Location> directories,
            StorageReader.Reader reader,
            AfterListing afterListing,
            List<EntropyPattern> known,
            ScanProgress progress) {
        long maxFiles = Math.min(Integer.MAX_VALUE / 4, Runtime.getRuntime().maxMemory() / HEAP_PER_FILE);
        StorageContents storage = settled(() -> new StorageReader(
                        directories, roots.andThen(root -> root.map(Root::store)), reader, maxFiles, progress)
                .readAll(afterListing, known));
        storage.inventory().restoreTimes(trash);
        return storage;
    }

    /** Repeats a pass in which a {@code _metadata} vanished, since the file may have moved to where the listing had already been. */
    static StorageContents settled(Supplier<StorageContents> pass) {
        for (int attempt = 1; ; attempt++) {
            StorageContents storage = pass.get();
            if (storage.unsettled().isEmpty() || attempt == PASSES) {
                return storage;
            }
        }
    }

    private Predicate<Location> inSameRoot(ScanInput input) {
        return location -> roots.apply(location)
                .filter(root -> input.directories().stream().anyMatch(root.location()::contains))
                .isPresent();
    }
}
