package dev.custody.platform;

import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.List;

/** One value of a gauge that comes from the database, and so is the same on every node. */
public record Reading(String name, String description, Tags tags, double value) {

    /** Declare one as a bean, and it is read in the background. A series that it no longer gives is dropped. */
    public interface Source {
        List<Reading> readings();
    }

    public static Reading of(String name, String description, double value) {
        return new Reading(name, description, Tags.empty(), value);
    }

    public static Reading flag(String name, String description, boolean set) {
        return of(name, description, set ? 1 : 0);
    }

    /** In seconds, and never negative. */
    public static Reading of(String name, String description, Duration time) {
        return of(name + ".seconds", description, Math.max(0, time.toMillis()) / 1000.0);
    }

    public Reading by(String label, String text) {
        return new Reading(name, description, tags.and(label, text), value);
    }

    public static Reading of(String name, String description, long count) {
        return of(name, description, (double) count);
    }
}
