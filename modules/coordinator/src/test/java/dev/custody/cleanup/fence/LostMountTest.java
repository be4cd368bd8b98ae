package dev.custody.cleanup.fence;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.RootSettings;
import dev.custody.storage.Roots;
import dev.custody.storage.StorageException;
import dev.custody.storage.Store;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.TestDatabase;
import dev.custody.testkit.server.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

/** A local root whose mount goes away is unreachable, which is not the same as having lost its files. */
class LostMountTest {

    private static final Path MOUNT = Fixtures.directory().resolve("mount");
    private static final Path AWAY = MOUNT.resolveSibling("away");
    private static final Location ROOT = Location.of(MOUNT);
    private static final Location MARKER = ROOT.resolve("_custody/fence.json");

    private static Server server;

    private final Api api = server.api();
    private final Worker worker = Worker.start(api, ROOT, "'retained': 1");

    @BeforeAll
    static void start() {
        server = Server.start(List.of(TestDatabase.create().settings(), Fixtures.root("state", ROOT, true)));
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void nothingIsLostOrCreatedWhileItIsAwayAndAllGoesOnAfterwards(boolean leavesMountPoint) throws IOException {
        Worker.Done first = worker.complete();
        JsonNode pending = worker.trigger();
        String path = worker.ackOneFile(pending, "t0");

        unmount(leavesMountPoint);
        worker.ack(pending, "t1", "{}").ok();
        JsonNode scan = api.post(worker.url + "/scans").ok();

        api.get(worker.url + "/restore-point?allowRunning=true").refused(503, "STORAGE_UNAVAILABLE");
        worker.tryStartJob(Map.of("supersede", true)).refused(503, "STORAGE_UNAVAILABLE");
        assertThat(worker.waitingFor(pending)).contains("not mounted");
        await("the scan to have tried")
                .until(() ->
                        api.get("/operations/" + scan.get("id").asString()).ok().hasNonNull("waitingFor"));
        awaitState("FROZEN");
        assertThat(worker.now(first.checkpoint()).get("broken").isNull()).isTrue();
        assertThat(MOUNT.toFile().list()).isEqualTo(leavesMountPoint ? new String[0] : null);

        mount();

        worker.completed(pending);
        awaitState("ACTIVE");
        worker.hasOnly(Set.of(path));
        assertThat(worker.jobStatus()).isEqualTo("RUNNING");
    }

    @Test
    void periodicAndScheduledTurnsWaitForIt() throws IOException {
        String schedule = "/schedules/" + worker.name;
        api.put(schedule, Map.of("action", "SAVEPOINT", "target", worker.name, "interval", "1h"))
                .expect(201);
        api.put(worker.url, "{'checkpoints': {'interval': '1h'}}").ok();
        api.post(worker.jobUrl() + "/ready", Map.of("tasks", Worker.TASKS)).ok();
        unmount(true);
        awaitState("FROZEN");

        // The last turn moves too, because the next one is worked out from it again if the savepoint starts first.
        server.jdbc().sql("""
                update schedules set next_at = now();
                update job_runs set last_turn_at = now() - interval '1 hour', next_trigger_at = now()
                where next_trigger_at is not null""").update();

        assertThat(api.get(worker.jobUrl() + "/signals?wait=1s").ok().get("items"))
                .isEmpty();
        mount();
        worker.complete(worker.triggered("CHECKPOINT"));
        worker.complete(worker.triggered("SAVEPOINT"));
        assertThat(api.get(schedule).ok().get("lastSkip").isNull()).isTrue();
    }

    @Test
    void aFileThatCannotBeSeenIsNotTakenForDeleted() throws IOException {
        Root root = server.bean(Roots.class).named("state").orElseThrow();
        Location file = worker.home.resolve(worker.complete().paths().iterator().next());

        unmount(true);
        Map<Location, StorageException> failures = root.deleter().delete(List.of(file));
        assertThatThrownBy(() -> root.store().list(ROOT).close()).hasMessageContaining("not mounted");
        mount();

        assertThat(failures.get(file).kind()).isEqualTo(StorageException.Kind.UNMOUNTED);
    }

    @Test
    void aReadOnlyRootIsKnownByItsDirectory() throws IOException {
        Location archive = Location.of(Fixtures.directory().resolve("archive"));
        Location file = Storage.write(archive.resolve("chk-1/_metadata"), "state");
        try (Roots roots = Roots.open(Map.of("archive", RootSettings.of(archive, false)))) {
            assertThat(roots.storeOf(file).stat(file)).isPresent();

            Files.move(archive.toPath(), archive.toPath().resolveSibling("away"));
            Files.createDirectory(archive.toPath());

            assertThatThrownBy(() -> roots.storeOf(file).stat(file)).hasMessageContaining("not mounted");
        }
    }

    @Test
    void aNodeThatStartsWhileAReadOnlyRootIsAwayDoesNotTakeItForEmpty() throws IOException {
        Location archive = Location.of(Fixtures.directory().resolve("archive"));
        Path away = archive.toPath().resolveSibling("away");
        Location file = Storage.write(archive.resolve("_metadata"), "state");
        var settings = List.of(TestDatabase.create().settings(), Fixtures.root("archive", archive, false));
        try (Server first = Server.start(settings)) {
            awaitOccupiedRoots(first, 1);
        }
        Files.move(archive.toPath(), away);
        Files.createDirectory(archive.toPath());

        try (Server second = Server.start(settings)) {
            Store store = second.bean(Roots.class).storeOf(file);
            assertThatThrownBy(() -> store.stat(file)).hasMessageContaining("not mounted");
            assertThatThrownBy(() -> store.children(archive)).hasMessageContaining("not mounted");

            Files.move(away, archive.toPath(), StandardCopyOption.ATOMIC_MOVE);
            assertThat(store.stat(file)).isPresent();

            Files.delete(file.toPath());
            assertThat(store.stat(file)).isEmpty();
            awaitOccupiedRoots(second, 0);
        }
    }

    private static void awaitOccupiedRoots(Server node, int count) {
        await("the notes of occupied roots")
                .until(
                        () -> node.jdbc()
                                .sql("select * from occupied_roots")
                                .query()
                                .listOfRows(),
                        rows -> rows.size() == count);
    }

    @Test
    void anotherDiskInItsPlaceFreezesItAndBreaksNothing() throws IOException {
        String older = Storage.read(MARKER);
        Worker.Done done = worker.complete();
        await("the marker to move").until(() -> !Storage.read(MARKER).equals(older));
        server.runChores("fence-state");
        Path other = MOUNT.resolveSibling("other");
        Storage.write(Location.of(other).resolve("_custody/fence.json"), older);

        unmount(false);
        Files.move(other, MOUNT);

        assertThat(api.outcome(api.post(worker.url + "/scans").ok())
                        .at("/error/code")
                        .asString())
                .isEqualTo("ROOT_FROZEN");
        assertThat(api.get(worker.url + "/restore-point?allowRunning=true").refused(409, "ROOT_FROZEN"))
                .contains("restored from a backup");
        assertThat(worker.now(done.checkpoint()).get("broken").isNull()).isTrue();

        Files.move(MOUNT, other);
        mount();

        awaitState("ACTIVE");
        assertThat(worker.restorePoint()).isEqualTo(done.location());
    }

    @Test
    void aRootThatWasReallyEmptiedIsTakenAsItIsByAReconcile() throws IOException {
        Worker.Done done = worker.complete();
        unmount(true);
        FileSystemUtils.deleteRecursively(AWAY);
        awaitState("FROZEN");

        api.result(api.post("/roots/state/reconcile").ok());

        awaitState("ACTIVE");
        assertThat(worker.now(done.checkpoint()).get("broken").asString()).contains("is absent");
    }

    @AfterEach
    void isActiveForTheNextTest() {
        api.get(worker.url + "/restore-point?allowRunning=true");
        awaitState("ACTIVE");
    }

    private static void unmount(boolean leavesMountPoint) throws IOException {
        Files.move(MOUNT, AWAY);
        if (leavesMountPoint) {
            Files.createDirectory(MOUNT);
        }
    }

    /** This fails if anything was created in the mount point. */
    private static void mount() throws IOException {
        Files.deleteIfExists(MOUNT);
        Files.move(AWAY, MOUNT);
    }

    private void awaitState(String state) {
        await("the root")
                .until(
                        () -> api.get("/roots/state").ok(),
                        root -> root.get("state").asString().equals(state)
                                && root.get("reason").isNull() == state.equals("ACTIVE"));
    }
}
