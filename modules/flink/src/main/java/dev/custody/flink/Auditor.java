package dev.custody.flink;

import dev.custody.cleanup.FileOwner;
import dev.custody.cleanup.PlanFile;
import dev.custody.flink.audit.Audit;
import dev.custody.flink.audit.Evidence;
import dev.custody.flink.audit.Progress;
import dev.custody.flink.audit.Question;
import dev.custody.flink.audit.Report;
import dev.custody.flink.audit.ScanTooLargeException;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.Roots;
import java.nio.file.Files;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** Runs audits with what the database knows. One may take half the heap, so a node runs one at a time. */
@Component
class Auditor {

    /** @param asOf when the caller vouched */
    record Order(List<Location> directories, ScanRequest request, Instant asOf) {}

    private final ReentrantLock turn = new ReentrantLock(true);
    private final Deployments deployments;
    private final SetAsides setAsides;
    private final Roots roots;
    private final Audit audit;

    Auditor(Deployments deployments, SetAsides setAsides, Roots roots, FlinkSettings settings) {
        this.deployments = deployments;
        this.setAsides = setAsides;
        this.roots = roots;
        this.audit = new Audit(roots::containing, settings.readerHeap().toBytes());
    }

    boolean isBusy() {
        return turn.isLocked();
    }

    Report scan(Order order, Consumer<PlanFile> verdicts, Progress progress) {
        return inTurn(() -> audit.run(question(order), verdicts, progress));
    }

    FileOwner.Proof recheck(Order order) {
        return inTurn(() -> audit.recheck(question(order)));
    }

    private <T> T inTurn(Supplier<T> work) {
        turn.lock();
        try {
            return work.get();
        } catch (ScanTooLargeException e) {
            throw Problem.conflict("SCAN_TOO_LARGE", String.valueOf(e.getMessage()));
        } finally {
            turn.unlock();
        }
    }

    private Question question(Order order) {
        List<Deployment> all = deployments.all();
        all.forEach(this::requireInRoots);
        List<Location> others =
                all.stream().flatMap(Deployment::stateDirectories).toList();
        return new Question(order.directories(), others, order.request().terms(), evidence(order, all), order.asOf());
    }

    /** A cluster with an address could say that an idle job still runs, and nobody has asked it. */
    private Evidence evidence(Order order, List<Deployment> all) {
        boolean unasked = all.stream()
                .filter(deployment -> deployment.url() != null)
                .flatMap(Deployment::stateDirectories)
                .anyMatch(directory -> order.directories().stream().anyMatch(directory::overlaps));
        return new Evidence(Map.of(), Set.of(), !unasked, Map.of(), Map.of(), setAsides.files());
    }

    /** A root that is not mounted would pass for one in which nothing is needed. Writable ones make their own directory. */
    private void requireInRoots(Deployment deployment) {
        for (Location directory : deployment.stateDirectories().toList()) {
            Root root = roots.containing(directory).orElse(null);
            if (root == null
                    || (directory.isLocal()
                            && !root.writable()
                            && !Files.isDirectory(root.location().toPath()))) {
                throw Problem.conflict(
                        "DIRECTORY_UNREACHABLE",
                        ("The root of %s is no longer configured or mounted, so what Flink deployment %s needs is unknown. "
                                        + "Bring the root back, or change that deployment.")
                                .formatted(directory, deployment.name()));
            }
        }
    }
}
