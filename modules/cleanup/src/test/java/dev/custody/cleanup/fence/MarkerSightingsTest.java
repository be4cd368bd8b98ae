package dev.custody.cleanup.fence;

import static dev.custody.cleanup.fence.MarkerProtocol.Presence.GONE;
import static dev.custody.cleanup.fence.MarkerProtocol.Presence.PRESENT;
import static dev.custody.cleanup.fence.MarkerProtocol.Presence.UNMOUNTED;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MarkerSightingsTest {

    private final MarkerSightings sightings = new MarkerSightings();

    @Test
    void aSlowLookDoesNotBringBackAMarkerThatHasGoneSince() {
        long slow = sightings.beginLook();
        assertThat(sightings.note(sightings.beginLook(), GONE)).isTrue();

        assertThat(sightings.note(slow, PRESENT)).isFalse();
        assertThat(sightings.presence()).isEqualTo(GONE);
    }

    @Test
    void aSlowLookDoesNotMissAMarkerThatWasWrittenSince() {
        long slow = sightings.beginLook();
        assertThat(sightings.note(sightings.beginLook(), PRESENT)).isFalse();

        assertThat(sightings.note(slow, GONE)).isFalse();
        assertThat(sightings.presence()).isEqualTo(PRESENT);
    }

    @Test
    void goingAndComingBackAreEachReportedOnce() {
        assertThat(sightings.note(sightings.beginLook(), UNMOUNTED)).isTrue();
        assertThat(sightings.note(sightings.beginLook(), GONE)).isFalse();
        assertThat(sightings.presence()).isEqualTo(GONE);
        assertThat(sightings.note(sightings.beginLook(), PRESENT)).isTrue();
        assertThat(sightings.note(sightings.beginLook(), PRESENT)).isFalse();
    }
}
