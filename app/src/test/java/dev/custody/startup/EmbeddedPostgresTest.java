package dev.custody.startup;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.custody.host.postgres.EmbeddedPostgres;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.SmallDisk;
import dev.custody.testkit.server.Worker;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class EmbeddedPostgresTest {

    @Test
    void itStartsAfterAGroupWasGivenTheVolumeAndAgainWhenItDies() throws Exception {
        Path data = Fixtures.directory();
        EmbeddedPostgres.start(data.resolve("postgres")).close();
        String fsGroup = "chmod -R g+rwX . && find . -type d -exec chmod g+s {} +";
        assertThat(new ProcessBuilder("sh", "-c", fsGroup)
                        .directory(data.toFile())
                        .start()
                        .waitFor())
                .isZero();

        try (Server server = Server.start(List.of(Map.of("custody.data-dir", data.toString())))) {
            Api api = server.api();
            api.put("/pipelines/kept", "{}").expect(201);
            assertThat(Files.getPosixFilePermissions(data.resolve("postgres/password")))
                    .isEqualTo(PosixFilePermissions.fromString("rw-------"));

            kill(data);

            await("the database to be back")
                    .until(() -> api.get("/pipelines/kept").status() == 200);
            health(api, "/liveness").expect(200);
        }
    }

    @Test
    void aFullDiskIsNamedAndFailsLivenessUntilThereIsRoom(CapturedOutput output) throws Exception {
        try (SmallDisk disk = new SmallDisk(320);
                Server server = Server.start(List.of(Map.of("custody.data-dir", disk.path.toString())))) {
            Api api = server.api();
            Worker worker = Worker.start(api, Location.of(disk.path.resolve("storage")), "'retained': 2");
            worker.complete();
            Worker.Done newest = worker.complete();
            Path spare = disk.path.resolve("postgres/spare-room");
            await("room to be held back").until(() -> spare.toFile().length() == 48 << 20);

            // While the file is open, its deletion frees nothing that the filling could take.
            try (InputStream ignored = Files.newInputStream(spare)) {
                disk.fill();
            }

            await("the room to be given up").until(() -> !Files.exists(spare));
            await("a write")
                    .until(() -> api.put(worker.url, "{'checkpoints': {'retained': 1}}")
                                    .status()
                            == 200);
            worker.hasOnly(newest);

            disk.fill();
            // Postgres stops at once when its log needs another segment.
            await("liveness to fail").until(() -> {
                catchThrowable(() -> server.jdbc()
                        .sql("select pg_logical_emit_message(true, 'filler', repeat('x', 20000000))")
                        .query()
                        .listOfRows());
                disk.fill();
                return health(api, "/liveness").status() == 503;
            });

            assertThat(health(api, "")
                            .expect(503)
                            .at("/components/embeddedPostgres/details/error")
                            .asString())
                    .contains("The disk is full");
            assertThat(output).contains("The embedded Postgres has stopped. The disk is full");

            disk.makeRoom();

            await("health").until(() -> health(api, "").status() == 200);
            assertThat(worker.restorePoint()).isEqualTo(newest.location());
        }
    }

    private static void kill(Path data) throws IOException {
        long pid = Long.parseLong(
                Files.readAllLines(data.resolve("postgres/data/postmaster.pid")).get(0));
        ProcessHandle postmaster = ProcessHandle.of(pid).orElseThrow();
        List<ProcessHandle> all =
                Stream.concat(Stream.of(postmaster), postmaster.descendants()).toList();
        all.forEach(ProcessHandle::destroyForcibly);
        await("Postgres to die")
                .until(() -> all.stream().allMatch(one -> one.info().command().isEmpty()));
    }

    private static Api.Answer health(Api api, String group) {
        return api.send("GET", "/actuator/health" + group, null);
    }
}
