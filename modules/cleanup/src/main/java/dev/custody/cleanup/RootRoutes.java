package dev.custody.cleanup;

import dev.custody.cleanup.RootFence.RootView;
import dev.custody.operations.AuditLog;
import dev.custody.operations.Operation;
import dev.custody.operations.Operations;
import dev.custody.platform.Fields;
import dev.custody.platform.Page;
import dev.custody.platform.Paging;
import dev.custody.platform.Problem;
import dev.custody.platform.Wakeups;
import dev.custody.storage.Root;
import dev.custody.storage.Roots;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/roots")
class RootRoutes {

    private final Roots roots;
    private final RootFence fence;
    private final RootStore rows;
    private final Operations operations;
    private final AuditLog audit;
    private final Wakeups wakeups;

    RootRoutes(Roots roots, RootFence fence, RootStore rows, Operations operations, AuditLog audit, Wakeups wakeups) {
        this.roots = roots;
        this.fence = fence;
        this.rows = rows;
        this.operations = operations;
        this.audit = audit;
        this.wakeups = wakeups;
    }

    @GetMapping
    Page<RootView> listRoots(Paging paging) {
        String after = paging.afterName();
        return paging.page(
                        roots.all().stream()
                                .filter(root -> root.name().compareTo(after) > 0)
                                .toList(),
                        Root::name)
                .map(fence::view);
    }

    @GetMapping("/{name}")
    RootView getRoot(@PathVariable String name) {
        return fence.view(named(name));
    }

    @PostMapping("/{name}/pause")
    @Transactional
    RootView pauseRoot(@PathVariable String name) {
        return setPaused(writable(name), true);
    }

    @PostMapping("/{name}/resume")
    @Transactional
    RootView resumeRoot(@PathVariable String name) {
        return setPaused(writable(name), false);
    }

    @PostMapping("/{name}/reconcile")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Transactional
    Operation reconcileRoot(@PathVariable String name) {
        Root root = writable(name);
        rows.lock(root);
        return operations
                .running(Reconciliation.TYPE, name)
                .orElseGet(
                        () -> operations.start(Reconciliation.TYPE, name, new Reconciliation.Request(root.location())));
    }

    private RootView setPaused(Root root, boolean paused) {
        if (rows.setPaused(root, paused)) {
            audit.record(paused ? "ROOT_PAUSED" : "ROOT_RESUMED", root.name(), Map.of("location", root.location()));
            wakeups.publish(DeletionWorkers.chore(root));
        }
        return fence.view(root);
    }

    private Root named(String name) {
        return roots.named(name)
                .orElseThrow(() -> Problem.notFound(
                        "UNKNOWN_ROOT",
                        "There is no root %s. The roots are %s."
                                .formatted(
                                        Fields.quote(name),
                                        roots.all().stream().map(Root::name).toList())));
    }

    private Root writable(String name) {
        Root root = named(name);
        if (!root.writable()) {
            throw Problem.conflict("ROOT_READ_ONLY", "Root " + name + " is read-only, so Custody never deletes there.");
        }
        return root;
    }
}
