package dev.custody.cleanup.queue;

import com.google.common.collect.Lists;
import dev.custody.cleanup.Plan;
import dev.custody.cleanup.RootFence;
import dev.custody.platform.Problem;
import dev.custody.platform.work.DaemonThreads;
import dev.custody.storage.Deleter;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.StorageException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Removes directories that hold no file. On S3 those are markers, which are not files and count in no figure. */
@Component
public class EmptyDirectories {

    private static final Logger log = LoggerFactory.getLogger(EmptyDirectories.class);

    /** On S3 each directory costs a request, and some layouts have one for each file. */
    private static final int PARALLEL_REQUESTS = 16;

    private final Executor requests = DaemonThreads.atMost(PARALLEL_REQUESTS, "prune");
    private final FileOwners owners;
    private final RootFence fence;

    EmptyDirectories(FileOwners owners, RootFence fence) {
        this.owners = owners;
        this.fence = fence;
    }

    /** Removes the directories below the boundary that deleting these files has left empty, the deepest first. */
    void prune(Root root, Location boundary, List<Location> deleted) {
        TreeMap<Integer, Set<Location>> byDepth = new TreeMap<>();
        Consumer<Location> addParent = gone -> gone.parent()
                .filter(parent -> boundary.contains(parent) && !boundary.equals(parent))
                .ifPresent(parent -> byDepth.computeIfAbsent(parent.depth(), none -> new HashSet<>())
                        .add(parent));
        deleted.forEach(addParent);
        Executor executor = boundary.isInObjectStore() ? requests : Runnable::run;
        while (!byDepth.isEmpty()) {
            byDepth.pollLastEntry().getValue().stream()
                    .map(directory -> CompletableFuture.supplyAsync(
                            () -> Optional.of(directory).filter(one -> removeIfEmpty(root, one)), executor))
                    .toList()
                    .forEach(removed -> removed.join().ifPresent(addParent));
        }
    }

    /** Removes the markers that the plan's owner has no use for. One that stays is left to the next apply. */
    public void removeSpentMarkers(Plan plan) {
        try {
            Map<Root, List<Location>> spent = owners.named(plan.owner()).spentMarkers(plan).stream()
                    .collect(Collectors.groupingBy(fence::rootOf));
            spent.forEach((root, markers) -> Lists.partition(markers, Deleter.MAX_FILES)
                    .forEach(some -> {
                        fence.requireActive(root.location());
                        root.deleter().delete(some);
                    }));
        } catch (Problem | StorageException e) {
            log.debug("The directory markers of plan {} stay: {}", plan.id(), e.getMessage());
        }
    }

    private static boolean removeIfEmpty(Root root, Location directory) {
        try {
            return root.deleter().removeIfEmpty(directory);
        } catch (StorageException e) {
            log.debug("An empty directory stays: {}", e.getMessage());
            return false;
        }
    }
}
