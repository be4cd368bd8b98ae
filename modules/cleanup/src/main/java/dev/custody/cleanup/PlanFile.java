package dev.custody.cleanup;

import dev.custody.storage.Location;
import dev.custody.storage.StoredFile;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A file with its verdict, and a reason that a person can check.
 *
 * @param modifiedAt null only for a file that is missing
 */
public record PlanFile(
        Location location, long size, @Nullable Instant modifiedAt, Verdict verdict, String reason) {

    public static PlanFile of(StoredFile file, Verdict verdict, String reason) {
        return new PlanFile(file.location(), file.size(), file.modifiedAt(), verdict, reason);
    }

    public static PlanFile missing(Location location, long size, String reason) {
        return new PlanFile(location, size, null, Verdict.MISSING, reason);
    }
}
