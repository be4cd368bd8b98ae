package dev.custody.iceberg;

import static java.util.Objects.requireNonNullElse;

import dev.custody.cleanup.AutoApply;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The body of an orphan scan, and the parameters of its schedule.
 *
 * @param minAge nothing younger is an orphan, since a writer may be about to commit it
 * @param includeWritePaths the caller vouches that no other table uses this one's {@code write.data.path} and
 *     {@code write.metadata.path}. Tables often share those, and nothing in a data file says whose it is
 */
public record ScanRequest(
        @Nullable Duration minAge, @Nullable AutoApply autoApply, boolean includeWritePaths) {

    static final ScanRequest DEFAULTS = new ScanRequest(null, null, false);

    Duration age() {
        return requireNonNullElse(minAge, Duration.ofDays(3));
    }
}
