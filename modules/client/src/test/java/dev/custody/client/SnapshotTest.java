package dev.custody.client;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each of these mistakes would otherwise give a checkpoint that lacks something, or cannot be restored. */
class SnapshotTest {

    @TempDir
    Path temp;

    Snapshot snapshot;
    Path outside;

    @BeforeEach
    void beginSnapshot() throws IOException {
        var checkpoint = new Protocol.Checkpoint(1, "CHECKPOINT", "PENDING", "chk-1", "file:///chk-1", null, null);
        snapshot = new Snapshot(checkpoint, temp.resolve("snapshot"), List.of("t0"));
        outside = Files.writeString(temp.resolve("live.sst"), "rows");
    }

    @Test
    void aFileOutsideItCannotBeShared() {
        assertThatThrownBy(() -> snapshot.share(outside)).hasMessageContaining("Link it there first");
    }

    @Test
    void aSymbolicLinkIsNotFollowed() throws IOException {
        Files.createSymbolicLink(snapshot.directory("t0").resolve("link"), outside);

        assertThatThrownBy(() -> snapshot.files("t0")).hasMessageContaining("t0/link is a symbolic link");
    }

    @Test
    void aFileCannotPassForTheInFlightRecords() throws IOException {
        Files.writeString(snapshot.directory("t0").resolve("_in-flight"), "mine");

        assertThatThrownBy(() -> snapshot.files("t0")).hasMessageContaining("Rename it");
    }

    @Test
    void anotherWorkersTaskAndLargeMetadataAreRefused() {
        assertThatThrownBy(() -> snapshot.setMetadata("t1", 1)).hasMessageContaining("does not run a task named t1");
        assertThatThrownBy(() -> snapshot.setMetadata("t0", "x".repeat(65_535))).hasMessageContaining("65537 bytes");
    }

    @Test
    void nothingCanBeAddedAfterTheCut() throws IOException {
        snapshot.seal();

        assertThatThrownBy(() -> snapshot.addInFlight("t0", new byte[1])).hasMessageContaining("is over");
    }
}
