package dev.custody.cleanup.fence;

import dev.custody.cleanup.fence.MarkerProtocol.Presence;

/** What this node last found in a marker's place. Looks overlap, so one that began earlier yields to one that began later. */
final class MarkerSightings {

    private long looks;
    private long believedLook;
    private Presence presence = Presence.PRESENT;

    synchronized Presence presence() {
        return presence;
    }

    /** Numbers a look, before it touches storage. */
    synchronized long beginLook() {
        return ++looks;
    }

    /** Returns whether the marker thereby goes or comes back. */
    synchronized boolean note(long look, Presence found) {
        if (look < believedLook) {
            return false;
        }
        boolean turned = (found == Presence.PRESENT) != (presence == Presence.PRESENT);
        believedLook = look;
        presence = found;
        return turned;
    }
}
