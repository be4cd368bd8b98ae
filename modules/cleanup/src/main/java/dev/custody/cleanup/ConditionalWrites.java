package dev.custody.cleanup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.StorageException;
import dev.custody.storage.Store;

/** Some S3-compatible stores accept a condition and ignore it, which would leave the fence open without a sign. */
final class ConditionalWrites {

    static final String MISSING =
            "Its store does not honour conditional writes (If-Match and If-None-Match), which the fence "
                    + "needs. Upgrade the store, or set writable=false for this root.";

    private ConditionalWrites() {}

    static boolean workIn(Root root) {
        Store store = root.store();
        Location probe = root.reserved().resolve("probe");
        byte[] content = "Custody tests conditional writes on this file.\n".getBytes(UTF_8);
        try {
            store.writeIf(probe, content, null);
            return !store.writeIf(probe, content, null)
                    && !store.writeIf(probe, content, "\"00000000000000000000000000000000\"");
        } catch (StorageException e) {
            if (e.kind() == StorageException.Kind.UNSUPPORTED) {
                return false;
            }
            throw e;
        }
    }
}
