package dev.custody.cleanup;

import dev.custody.cleanup.RootFence.RootView;
import dev.custody.platform.Attention;
import dev.custody.storage.Root;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.stereotype.Component;

/** Shows the roots and the queue in health and metrics. */
@Component("cleanupHealthIndicator")
class CleanupMonitor implements HealthIndicator, MeterBinder {

    private final RootFence fence;
    private final QueueReports reports;

    CleanupMonitor(RootFence fence, QueueReports reports) {
        this.fence = fence;
        this.reports = reports;
    }

    @Override
    public Health health() {
        List<RootView> roots = fence.writable().stream().map(fence::view).toList();
        QueueReports.Summary queue = reports.summary();
        return Attention.neededIf(queue.failed() > 0 || roots.stream().anyMatch(root -> root.reason() != null))
                .withDetail("roots", roots)
                .withDetail("queue", queue)
                .build();
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        Gauge.builder("custody.cleanup.pending", () -> reports.summary().pending())
                .description("Files and sweeps that wait on the deletion queue")
                .register(meters);
        Gauge.builder("custody.cleanup.failed", () -> reports.summary().failed())
                .description("Files and sweeps that have used up their attempts")
                .register(meters);
        for (Root root : fence.writable()) {
            Gauge.builder("custody.root.frozen", () -> fence.view(root).state() == RootFence.State.FROZEN ? 1 : 0)
                    .description("1 while the root is frozen")
                    .tag("root", root.name())
                    .register(meters);
        }
    }
}
