package dev.custody.iceberg;

import static java.util.Objects.requireNonNullElse;

import dev.custody.platform.Fields;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The body of a request for a scan of a warehouse. It has no {@code autoApply}, and no schedule can send it.
 *
 * @param location where to look; by default the catalog's warehouse
 * @param minAge a directory with a younger file stays whole, since a table may be being created there
 * @param droppedTables the caller vouches that nothing uses these directories, even outside the configured catalogs
 */
public record WarehouseScanRequest(
        @Nullable Location location,
        @Nullable Duration minAge,
        @Nullable List<Location> droppedTables) {
    public static final WarehouseScanRequest DEFAULTS = new WarehouseScanRequest(null, null, null);

    private static final int MAX_VOUCHED = 1000;

    public WarehouseScanRequest {
        if (droppedTables != null) {
            if (droppedTables.size() > MAX_VOUCHED) {
                throw Problem.invalid("'droppedTables' has %d directories, and may have %d."
                        .formatted(droppedTables.size(), MAX_VOUCHED));
            }
            droppedTables.forEach(directory -> Fields.required("droppedTables[]", directory));
        }
    }

    public Duration minAgeOrDefault() {
        return requireNonNullElse(minAge, OrphanScanRequest.DEFAULT_MIN_AGE);
    }

    public List<Location> vouched() {
        return droppedTables == null
                ? List.of()
                : droppedTables.stream().distinct().toList();
    }
}
