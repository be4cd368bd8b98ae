package dev.custody.iceberg;

import dev.custody.platform.Attention;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.stereotype.Component;

/** Shows stuck notes and the cache in health and metrics. It asks no catalog, so one that is down slows no probe. */
@Component("iceberg")
class IcebergMonitor implements HealthIndicator, MeterBinder {

    private final NoteStore notes;
    private final Reachability reachability;

    IcebergMonitor(NoteStore notes, Reachability reachability) {
        this.notes = notes;
        this.reachability = reachability;
    }

    @Override
    public Health health() {
        long troubled = notes.countTroubled();
        return Attention.neededIf(troubled > 0)
                .withDetail("troubledNotes", troubled)
                .build();
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        Gauge.builder("custody.iceberg.notes.troubled", notes::countTroubled)
                .description("Expiries whose files are held, or could not be deleted yet")
                .register(meters);
        Gauge.builder("custody.iceberg.cache", reachability::cachedBytes)
                .description("The estimated memory of parsed manifests and manifest lists")
                .baseUnit("bytes")
                .register(meters);
    }
}
