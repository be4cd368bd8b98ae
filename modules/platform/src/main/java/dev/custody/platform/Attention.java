package dev.custody.platform;

import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.Status;

/** Health for what needs a person but is no reason to restart a node or to take it out of service. */
public final class Attention {

    private static final Status DEGRADED = new Status("DEGRADED");

    private Attention() {}

    public static Health.Builder neededIf(boolean needed) {
        return Health.status(needed ? DEGRADED : Status.UP);
    }
}
