package dev.custody.cleanup.trash;

import dev.custody.storage.Location;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What one plan has in the trash of one root.
 *
 * @param movedAt when its last file was moved
 * @param held true from the start of an undo until that has succeeded
 * @param doubtedAt when something last suggested that one of its files is needed
 */
public record Deposit(
        long id,
        UUID plan,
        Location root,
        Instant movedAt,
        Instant purgeAt,
        boolean held,
        Instant dueAt,
        @Nullable Instant doubtedAt) {}
