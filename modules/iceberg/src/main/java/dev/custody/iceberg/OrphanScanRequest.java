package dev.custody.iceberg;

import static java.util.Objects.requireNonNullElse;

import dev.custody.cleanup.AutoApply;
import dev.custody.iceberg.protection.EndedFlinkJobs;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The body of a request for an orphan scan, and the parameters of a scheduled scan.
 *
 * @param minAge nothing younger is an orphan, since a writer may be about to commit it
 * @param includeWritePaths the caller vouches that no table outside the configured catalogs uses this table's {@code
 *     write.data.path} and {@code write.metadata.path}. Nothing in a data file says which table wrote it
 * @param endedFlinkJobs jobs that the caller vouches will never be restored, so that what they staged can go
 * @param flinkIdleFor the caller vouches the same for every job that has not written to the table for this long
 */
public record OrphanScanRequest(
        @Nullable Duration minAge,
        @Nullable AutoApply autoApply,
        boolean includeWritePaths,
        @Nullable List<String> endedFlinkJobs,
        @Nullable Duration flinkIdleFor) {

    static final Duration DEFAULT_MIN_AGE = Duration.ofDays(3);
    static final OrphanScanRequest DEFAULTS = new OrphanScanRequest(null, null, false, null, null);

    public OrphanScanRequest {
        EndedFlinkJobs.requireValid(endedFlinkJobs);
    }

    public OrphanScanRequest withoutAutoApply() {
        return new OrphanScanRequest(minAge, null, includeWritePaths, endedFlinkJobs, flinkIdleFor);
    }

    public Duration minAgeOrDefault() {
        return requireNonNullElse(minAge, DEFAULT_MIN_AGE);
    }

    public EndedFlinkJobs endedAt(Instant now) {
        return new EndedFlinkJobs(
                endedFlinkJobs == null ? Set.of() : Set.copyOf(endedFlinkJobs),
                flinkIdleFor == null ? null : now.minus(flinkIdleFor));
    }
}
