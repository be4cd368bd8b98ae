package dev.custody.cleanup;

import dev.custody.storage.Location;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Why a file is there, or gone. */
public record Explanation(State state, String why, List<Keeper> keptBy) {

    public enum State {
        KEPT,
        CONDEMNED,
        DELETED,
        UNKNOWN
    }

    /** Something that has the file, and what keeps that in turn. */
    public record Keeper(
            @Nullable String pipeline, @Nullable Long checkpoint, Location location, List<String> reasons) {}

    public static Explanation kept(String why, List<Keeper> keptBy) {
        return new Explanation(State.KEPT, why, keptBy);
    }

    public static Explanation unknown(String why) {
        return new Explanation(State.UNKNOWN, why, List.of());
    }
}
