package dev.custody.flink.trash;

import com.google.common.collect.Comparators;
import dev.custody.cleanup.FileOwner;
import dev.custody.cleanup.Plan;
import dev.custody.cleanup.Trash;
import dev.custody.flink.FlinkSettings;
import dev.custody.flink.SetAsideMetadata;
import dev.custody.flink.scan.ScanRunner;
import dev.custody.flink.scan.WatchEvidence;
import dev.custody.platform.database.DatabaseClock;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Tells cleanup which of a plan's trashed files are needed now. That takes a look at every cluster and a pass over all of
 * storage, so the plans that are asked about together share both.
 */
@Component
public class Reconsideration {

    private static final Duration SHARED_FOR = Duration.ofMinutes(1);

    private final ScanRunner runner;
    private final WatchEvidence watchEvidence;
    private final SetAsideMetadata setAsides;
    private final Trash trash;
    private final Roots roots;
    private final DatabaseClock clock;
    private final RememberingReader reader;

    private Instant lookBegan = Instant.MIN;

    /** From the last look. */
    private @Nullable String doubt;

    /** From a pass that began after the last look. */
    private @Nullable StorageNeeds found;

    private final TrashedSources sources;

    Reconsideration(
            ScanRunner runner,
            WatchEvidence watchEvidence,
            SetAsideMetadata setAsides,
            Trash trash,
            Roots roots,
            DatabaseClock clock,
            FlinkSettings settings,
            TrashedSources sources) {
        this.sources = sources;
        this.runner = runner;
        this.watchEvidence = watchEvidence;
        this.setAsides = setAsides;
        this.trash = trash;
        this.roots = roots;
        this.clock = clock;
        this.reader = new RememberingReader(settings.readerHeap().toBytes());
    }

    /**
     * The look puts back the snapshots that jobs stand on, so that the pass over storage finds them.
     *
     * @param directories where the plan took files from, which may be no deployment's any more
     */
    public synchronized FileOwner.Needs of(Plan plan, List<Location> directories) {
        runner.deferIfLackingRoots();
        Instant now = clock.now();
        if (lookBegan.isBefore(Comparators.max(trash.askedSince(plan.id()).orElse(now), now.minus(SHARED_FOR)))) {
            found = null;
            doubt = watchEvidence.refresh().doubt();
            lookBegan = now;
        }
        sources.putBackResumable(plan);
        List<Location> own = roots.within(directories);
        StorageNeeds needs = found;
        if (needs == null || !own.stream().allMatch(needs::covers)) {
            try (reader) {
                needs = runner.survey(own, reader, storage -> new StorageNeeds(storage, setAsides.files()));
            }
            found = needs;
        }
        return needs.of(
                plan, doubt, place -> own.stream().map(roots::containing).anyMatch(roots.containing(place)::equals));
    }
}
