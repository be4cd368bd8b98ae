package dev.custody.cleanup;

import dev.custody.storage.Location;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A file for the deletion queue.
 *
 * @param modifiedAt when given, the file is spared if its size or time turns out to differ
 * @param reason when given, adds to the reason that it shares with the others
 */
public record Condemned(
        Location location,
        long size,
        @Nullable Instant modifiedAt,
        @Nullable String reason) {

    /** A file whose name is written once, so that whatever has that name may go. */
    public static Condemned of(Location location, long size) {
        return new Condemned(location, size, null, null);
    }
}
