package dev.custody.iceberg;

import static java.util.Objects.requireNonNull;

import dev.custody.cleanup.Plan;
import dev.custody.cleanup.PlanFile;
import dev.custody.cleanup.Plans;
import dev.custody.cleanup.Verdict;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.Roots;
import dev.custody.storage.StoredFile;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.ExpireSnapshots.CleanupLevel;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** Turns what an expiry let go into a plan, and a note's plan into an apply. */
@Component
class ExpiryPlans {

    /**
     * What a plan shows of its expiry.
     *
     * @param policy of a dry run, so that it can be carried out
     */
    record Details(
            String kind,
            boolean dryRun,
            List<Long> expiredSnapshots,
            Collection<String> droppedRefs,
            @Nullable ExpiryPolicy policy) {

        boolean covers(Expiry expiry) {
            return Set.copyOf(expiredSnapshots).containsAll(expiry.snapshots())
                    && droppedRefs.containsAll(expiry.droppedRefs());
        }
    }

    private record Judged(Map<Location, FileKind> garbage, List<PlanFile> files) {
        static final Judged NOTHING = new Judged(Map.of(), List.of());
    }

    /** Runs in the transaction that starts an apply. There is none if there is nothing to delete. */
    interface Alongside<T> {
        T run(UUID plan, @Nullable UUID apply);
    }

    /** Up to this many files are looked at one by one, all at once, which is sooner than paging through a listing. */
    private static final int FEW_FILES = 500;

    private final Reachability reachability;
    private final ManifestReader reader;
    private final Territory territory;
    private final NoteStore notes;
    private final Plans plans;
    private final Roots roots;
    private final TransactionTemplate transactions;

    ExpiryPlans(
            Reachability reachability,
            ManifestReader reader,
            Territory territory,
            NoteStore notes,
            Plans plans,
            Roots roots,
            TransactionTemplate transactions) {
        this.reachability = reachability;
        this.reader = reader;
        this.territory = territory;
        this.notes = notes;
        this.plans = plans;
        this.roots = roots;
        this.transactions = transactions;
    }

    /** The plan that an expiry would have. Applying it is harmless, since the recheck spares what the table still needs. */
    Plan preview(TableVersion table, Expiry expiry, ExpiryPolicy policy) {
        Details details = new Details("EXPIRY", true, expiry.snapshots(), expiry.droppedRefs(), policy);
        return write(table, expiry.level(), details, judge(table, expiry.updated(), expiry.released(), expiry.level()));
    }

    /** The plan of an expiry that had nothing to remove. */
    Plan nothing(TableVersion table, CleanupLevel level) {
        return write(table, level, new Details("EXPIRY", false, List.of(), List.of(), null), Judged.NOTHING);
    }

    /** Plans the files of a committed note against the table as it is now, and starts to delete them. */
    <T> T handOver(Note note, TableVersion table, Alongside<T> alongside) {
        if (!note.snapshots().isEmpty() && !note.tookEffectIn(table.metadata())) {
            // Against metadata that still has the snapshots the plan would be empty, and the note would be dropped.
            throw Problem.unavailable(
                    "CATALOG_BEHIND", "The catalog still shows snapshots that were expired from " + table.name() + ".");
        }
        Judged judged = judge(table, table.metadata(), notes.files(note), note.level());
        Plan plan = write(
                table, note.level(), new Details("EXPIRY", false, note.snapshots(), note.droppedRefs(), null), judged);
        return requireNonNull(transactions.execute(transaction -> {
            UUID apply = null;
            if (plan.total(Verdict.ORPHAN).files() == 0) {
                notes.remove(note.id());
            } else {
                apply = plans.apply(plan.id()).id();
                notes.handOver(note, apply, judged.garbage());
            }
            return alongside.run(plan.id(), apply);
        }));
    }

    private Judged judge(
            TableVersion table, TableMetadata retained, Map<Location, FileKind> released, CleanupLevel level) {
        if (released.isEmpty()) {
            return Judged.NOTHING;
        }
        Reachability.Outcome outcome = reachability.after(retained, released, level);
        Doubts doubts = Doubts.withoutListing(territory.directories(table), outcome.needed());
        Map<Location, StoredFile> present = stat(outcome.garbage().keySet());
        List<PlanFile> files = new ArrayList<>();
        outcome.garbage().forEach((location, kind) -> {
            StoredFile file = present.get(location);
            Optional<String> doubt = doubts.about(location);
            if (file != null) {
                files.add(PlanFile.of(
                        file, doubt.isPresent() ? Verdict.UNPROVEN : Verdict.ORPHAN, doubt.orElse(reason(kind))));
            } else if (roots.containing(location).isEmpty()) {
                files.add(new PlanFile(location, 0, null, Verdict.UNPROVEN, "It lies in none of Custody's roots."));
            }
        });
        return new Judged(outcome.garbage(), files);
    }

    private static String reason(FileKind kind) {
        return kind == FileKind.METADATA
                ? "It left the metadata log, and the table deletes such files after a commit."
                : "Only expired snapshots had this " + kind.words() + ".";
    }

    private Map<Location, StoredFile> stat(Set<Location> files) {
        Map<Location, StoredFile> present = new ConcurrentHashMap<>();
        for (Root root : roots.all()) {
            List<Location> inRoot =
                    files.stream().filter(root.location()::contains).toList();
            if (inRoot.size() > FEW_FILES) {
                present.putAll(root.store().statAll(inRoot));
            } else {
                reader.inParallel(inRoot, file -> root.store().stat(file).ifPresent(found -> present.put(file, found)));
            }
        }
        return present;
    }

    private Plan write(TableVersion table, CleanupLevel level, Details details, Judged judged) {
        return plans.write(table.subject(territory.directories(table)), Map.of("level", level), plan -> {
            judged.files().forEach(plan::add);
            plan.details(details);
        });
    }
}
