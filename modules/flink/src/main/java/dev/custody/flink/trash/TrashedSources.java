package dev.custody.flink.trash;

import dev.custody.cleanup.Plan;
import dev.custody.cleanup.Trash;
import dev.custody.flink.evidence.MetadataLookups;
import dev.custody.flink.job.WatchedJob;
import dev.custody.flink.job.WatchedJobStore;
import dev.custody.flink.layout.FlinkLayout;
import dev.custody.flink.metadata.Metadata;
import dev.custody.flink.scan.SnapshotsInUse;
import dev.custody.flink.scan.input.ScanEvidence;
import dev.custody.flink.scan.inventory.RequiredFiles;
import dev.custody.flink.tenancy.Tenants;
import dev.custody.flink.text.MessageText;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Puts back whole checkpoints and savepoints that a job turns out to stand on, though a plan has taken them. */
@Component
public class TrashedSources {

    private final FlinkTrash flinkTrash;
    private final Trash trash;
    private final SnapshotsInUse inUse;
    private final WatchedJobStore watchedJobs;
    private final MetadataLookups lookups;
    private final Roots roots;
    private final Tenants tenants;

    TrashedSources(
            FlinkTrash flinkTrash,
            Trash trash,
            SnapshotsInUse inUse,
            WatchedJobStore watchedJobs,
            MetadataLookups lookups,
            Roots roots,
            Tenants tenants) {
        this.tenants = tenants;
        this.flinkTrash = flinkTrash;
        this.trash = trash;
        this.inUse = inUse;
        this.watchedJobs = watchedJobs;
        this.lookups = lookups;
        this.roots = roots;
    }

    /** Goes by the record, so the caller asks the clusters first. The caller must hold no lock. */
    public void putBackAll() {
        inUse.held().forEach((snapshot, because) -> putBack(snapshot, plan -> true, because));
        watchedJobs.all().forEach(this::putBackSourceOf);
        for (ScanEvidence.RestoredJob heir : inUse.restoredJobs()) {
            if (heir.directory() == null) {
                putBack(
                        heir.sources().get(0),
                        plan -> !retiresByName(plan, heir.job()),
                        "Flink job " + heir.job() + " restored from it, and has checkpoints that Custody cannot read");
            }
        }
    }

    /**
     * A job without a checkpoint restarts from its source. That holds for one that has failed for want of the files too, but a
     * plan that was made after the job's end took the source on purpose.
     */
    public void putBackSourceOf(WatchedJob job) {
        Location source = job.source();
        if (source != null && job.highestCheckpoint() == 0) {
            putBack(
                    source,
                    plan -> !job.isProven() || job.activeUntil().isAfter(plan.createdAt()),
                    job.title() + " restored from it, and has no checkpoint yet");
        }
    }

    /** A plan may have retired a suspended job before Custody knew the job's resource. */
    void putBackResumable(Plan plan) {
        List<Location> retired = Stream.ofNullable(plan.details())
                .flatMap(report -> report.path("retired").valueStream())
                .flatMap(job -> job.path("checkpoints").valueStream())
                .map(checkpoint -> Location.verbatim(checkpoint.asString()))
                .toList();
        if (!retired.isEmpty()) {
            tenants.resumable(retired, plan.createdAt())
                    .forEach((checkpoint, because) -> putBack(checkpoint, any -> true, because));
        }
    }

    private static boolean retiresByName(Plan plan, String job) {
        return plan.request()
                .path("retireJobs")
                .valueStream()
                .anyMatch(name -> name.asString("").strip().equalsIgnoreCase(job));
    }

    private void putBack(Location named, Predicate<Plan> wasMistaken, String because) {
        roots.meaningsOf(named).forEach(snapshot -> putBackExactly(snapshot, wasMistaken, because));
    }

    /** The state files come back before the {@code _metadata}, whichever plans took them. */
    private void putBackExactly(Location snapshot, Predicate<Plan> wasMistaken, String because) {
        Location metadata = FlinkLayout.metadataIn(snapshot);
        if (flinkTrash.planThatTook(snapshot).filter(wasMistaken).isEmpty() || !isMissing(metadata)) {
            return;
        }
        trash.copyOf(metadata)
                .ifPresent(copy -> trash.heal(
                        filesToPutBack(metadata, copy.location()),
                        any -> true,
                        MessageText.printable(snapshot + " is needed, because " + because + ".")));
    }

    private List<Location> filesToPutBack(Location metadata, Location copy) {
        try {
            return lookups.read(copy) instanceof Metadata.Contents contents
                    ? flinkTrash.withTwins(RequiredFiles.filesOf(metadata, contents))
                    : List.of(metadata);
        } catch (Problem unread) {
            if (isMissing(metadata)) {
                throw unread;
            }
            // Another look has just put the copy back.
            return List.of();
        }
    }

    private boolean isMissing(Location file) {
        return roots.containing(file)
                .filter(root -> root.store().stat(file).isEmpty())
                .isPresent();
    }
}
