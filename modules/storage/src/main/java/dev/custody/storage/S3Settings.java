package dev.custody.storage;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How one root reaches S3. */
final class S3Settings {

    private S3Settings() {}

    /** S3 settings on a local root mostly mean that its location lost its scheme. */
    static void requireNone(String root, RootSettings settings) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        values.put("endpoint", given(settings.endpoint()));
        values.put("region", given(settings.region()));
        values.put("path-style", settings.pathStyle());
        values.put("access-key", given(settings.accessKey()));
        values.put("secret-key", given(settings.secretKey()));
        values.forEach((setting, value) -> {
            if (value != null) {
                throw new InvalidRootException(
                        root,
                        setting,
                        "is for S3, but the root is local; remove it, or write the location as s3://bucket/prefix");
            }
        });
    }

    /** An unset environment variable often arrives as empty text. */
    private static @Nullable String given(@Nullable String value) {
        return value == null || value.isBlank() ? null : value.strip();
    }
}
