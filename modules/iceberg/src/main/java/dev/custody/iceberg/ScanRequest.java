package dev.custody.iceberg;

import static java.util.Objects.requireNonNullElse;

import dev.custody.cleanup.AutoApply;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The body of an orphan scan, and the parameters of its schedule.
 *
 * @param minAge nothing younger is an orphan, since a writer may be about to commit it
 */
public record ScanRequest(
        @Nullable Duration minAge, @Nullable AutoApply autoApply) {

    static final ScanRequest DEFAULTS = new ScanRequest(null, null);

    Duration age() {
        return requireNonNullElse(minAge, Duration.ofDays(3));
    }
}
