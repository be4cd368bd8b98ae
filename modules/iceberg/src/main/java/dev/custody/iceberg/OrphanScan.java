package dev.custody.iceberg;

import dev.custody.cleanup.PlanFile;
import dev.custody.cleanup.PlanWriter;
import dev.custody.cleanup.Verdict;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import dev.custody.storage.StoredFile;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Gives a verdict to each file in a table's directories. */
final class OrphanScan {

    private final List<StoredFile> unnamed = new ArrayList<>();
    private final List<Location> directories;
    private final Needed needed;
    private final Set<Location> unseen;
    private final PlanWriter plan;
    private final Roots roots;

    OrphanScan(List<Location> directories, Needed needed, PlanWriter plan, Roots roots) {
        this.directories = directories;
        this.needed = needed;
        this.unseen = new HashSet<>(needed.files());
        this.plan = plan;
        this.roots = roots;
    }

    /** Settles what is needed. The rest has to wait until it is known which needed files were not there. */
    void list() {
        for (Location directory : directories) {
            try (Stream<StoredFile> files = roots.storeOf(directory).list(directory)) {
                files.forEach(this::see);
            }
        }
    }

    private void see(StoredFile file) {
        Location location = Spelling.of(file.location().toString());
        unseen.remove(location);
        needed.why(location)
                .or(() -> Optional.of("Readers without a catalog find the table by it.")
                        .filter(why -> location.name().equals("version-hint.text")))
                .ifPresentOrElse(why -> plan.add(PlanFile.of(file, Verdict.NEEDED, why)), () -> unnamed.add(file));
        Walk.requireRoomFor(unnamed.size());
    }

    /** @param latest what the table needs after the listing, since an expiry meanwhile makes files vanish rightly */
    void addMissing(Supplier<Needed> latest) {
        List<Location> missing = unseen.stream()
                .filter(file -> needed.isEssential(file)
                        && directories.stream().anyMatch(directory -> directory.contains(file)))
                .sorted()
                .toList();
        if (!missing.isEmpty()) {
            Needed now = latest.get();
            missing.forEach(file -> now.why(file).ifPresent(why -> plan.add(PlanFile.missing(file, 0, why))));
        }
    }

    void judgeTheRest(MetadataFiles metadata, Instant cutoff, ManifestReader reader) {
        Set<Location> damaged = ConcurrentHashMap.newKeySet();
        reader.inParallel(
                unnamed.stream()
                        .filter(file -> MetadataFiles.isOne(file.location()))
                        .toList(),
                file -> {
                    if (!metadata.requireOurs(file)) {
                        damaged.add(file.location());
                    }
                });
        Doubts doubts = new Doubts(directories, needed, unseen::contains);
        for (StoredFile file : unnamed) {
            Optional<String> doubt = damaged.contains(file.location())
                    ? Optional.of("It is named like metadata, and does not say whose it is.")
                    : doubts.about(file.location()).or(() -> doubtOf(file, cutoff));
            plan.add(PlanFile.of(
                    file,
                    doubt.isPresent() ? Verdict.UNPROVEN : Verdict.ORPHAN,
                    doubt.orElse("Neither a snapshot nor the table's metadata names it.")));
        }
    }

    private Optional<String> doubtOf(StoredFile file, Instant cutoff) {
        Location location = file.location();
        if (file.modifiedAt().isAfter(cutoff)) {
            return Optional.of("It is younger than 'minAge', so a writer may yet commit it.");
        }
        if (!Spelling.of(location.toString()).equals(location)) {
            return Optional.of("Its name can be read in more than one way.");
        }
        boolean hidden = directories.stream()
                .filter(directory -> directory.contains(location))
                .map(directory -> "/" + directory.relativize(location))
                .anyMatch(path -> path.contains("/_") || path.contains("/."));
        return hidden
                ? Optional.of("It is hidden, so it belongs to a tool that Iceberg does not know of.")
                : Optional.empty();
    }
}
