package dev.custody.storage;

import org.jspecify.annotations.Nullable;

/**
 * A root as configured. All but the first two are for S3, where the SDK's own chains supply what is left out.
 *
 * @param deletesPerSecond the most files that one node deletes here in a second; unlimited when unset
 */
public record RootSettings(
        @Nullable String location,
        boolean writable,
        @Nullable String endpoint,
        @Nullable String region,
        @Nullable Boolean pathStyle,
        @Nullable String accessKey,
        @Nullable String secretKey,
        @Nullable Integer deletesPerSecond) {

    public static RootSettings of(Location location, boolean writable) {
        return new RootSettings(location.toString(), writable, null, null, null, null, null, null);
    }

    @Override
    public String toString() {
        return "RootSettings[" + location + "]";
    }
}
