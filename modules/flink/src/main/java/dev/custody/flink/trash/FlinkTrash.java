package dev.custody.flink.trash;

import dev.custody.cleanup.Plan;
import dev.custody.cleanup.Plans;
import dev.custody.cleanup.Trash;
import dev.custody.flink.disposal.FlinkDisposal;
import dev.custody.flink.job.WatchedJobStore;
import dev.custody.flink.kubernetes.FlinkResources;
import dev.custody.flink.layout.FlinkLayout;
import dev.custody.flink.scan.FlinkFiles;
import dev.custody.flink.scan.input.ScanTrash;
import dev.custody.flink.text.MessageText;
import dev.custody.registry.Checkpoint;
import dev.custody.registry.Checkpoints;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import dev.custody.storage.StoredFile;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** What the trash has of Flink's checkpoints and savepoints. */
@Component
public class FlinkTrash implements ScanTrash {

    private final Trash trash;
    private final Plans plans;
    private final Checkpoints checkpoints;
    private final WatchedJobStore watchedJobs;
    private final FlinkResources resources;
    private final Roots roots;

    FlinkTrash(
            Trash trash,
            Plans plans,
            Checkpoints checkpoints,
            WatchedJobStore watchedJobs,
            FlinkResources resources,
            Roots roots) {
        this.roots = roots;
        this.resources = resources;
        this.trash = trash;
        this.plans = plans;
        this.checkpoints = checkpoints;
        this.watchedJobs = watchedJobs;
    }

    /** Flink gives every state file a random name, so the trash cannot have a namesake of one. */
    @Override
    public boolean heal(Location snapshot, Collection<Location> needed) {
        return !trash.heal(withTwins(needed), any -> true, MessageText.printable(snapshot + " needs them."))
                .isEmpty();
    }

    /** The files that a {@code _metadata} names, and the other places in the roots that they may stand for. */
    List<Location> withTwins(Collection<Location> named) {
        Stream<Location> twins = named.stream()
                .flatMap(file -> Location.mentioned(file.toString()).stream())
                .flatMap(file -> roots.possibleTwinsOf(file).stream());
        return Stream.concat(named.stream(), twins).toList();
    }

    @Override
    public List<Location> redatedBelow(Location directory) {
        return directory.isInObjectStore() ? trash.redatedBelow(directory) : List.of();
    }

    @Override
    public List<StoredFile> asWritten(Collection<StoredFile> files) {
        Map<Location, Instant> times = trash.originalTimes(
                files.stream().filter(file -> file.location().isInObjectStore()).toList());
        return files.stream()
                .map(file -> new StoredFile(
                        file.location(),
                        file.size(),
                        times.getOrDefault(file.location(), file.modifiedAt()),
                        file.mayBeArchived()))
                .toList();
    }

    /**
     * The plan that moved a snapshot's {@code _metadata} to the trash. Jobs with a fixed id use the same {@code chk-N} again, so
     * a plan does not count if a job has written a snapshot there since.
     */
    public Optional<Plan> planThatTook(Location snapshot) {
        return trash.planOf(FlinkLayout.metadataIn(snapshot))
                .map(plans::get)
                .filter(plan -> checkpoints.at(List.of(snapshot)).stream()
                        .noneMatch(record ->
                                record.times().triggeredAt().isAfter(plan.createdAt()) && isOfWriter(record, plan)));
    }

    /** Whether a plan took the snapshot, or what it may be under another name of its store. */
    public boolean mayHaveTaken(Location snapshot) {
        return roots.meaningsOf(snapshot).anyMatch(meant -> planThatTook(meant).isPresent());
    }

    /** A job that restored from a snapshot can have a record of it too, which has the time of that restore. And a resource's cluster can report any location, so it is believed only about its own plans. */
    private boolean isOfWriter(Checkpoint record, Plan plan) {
        return watchedJobs
                .find(record.job())
                .filter(job -> !record.location().equals(job.source()))
                .filter(job -> plan.scope().equals(String.valueOf(job.deploymentId()))
                        || !resources.discovered().contains(job.deploymentId()))
                .isPresent();
    }

    /** Has every plan in the trash reconsidered now. Each takes a pass over storage, so this is only for news that no scan can have had. */
    public void askAgain() {
        trash.askAgain(FlinkFiles.OWNER, FlinkDisposal.OWNER);
    }
}
