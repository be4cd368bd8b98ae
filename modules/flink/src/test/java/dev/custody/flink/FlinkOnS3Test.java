package dev.custody.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.s3.S3Gate;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.s3.S3Tier;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.TestDatabase;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class FlinkOnS3Test {

    @RegisterExtension
    final Watched flink = new Watched(Server.shared(), Server.S3.resolve(Fixtures.unique("watched")));

    private final Api api = flink.api;
    private final MockCluster cluster = flink.cluster;

    @Test
    void aLaterCheckpointThatIsReportedDuringTheVerificationCounts() {
        MockJob job = flink.job();
        Location state = Storage.write(job.directory.resolve("shared/state"), SmallMetadata.STATE);
        job.checkpointNeeding(state);
        flink.submit(job);
        cluster.dead = true;
        job.checkpointOnOss().end("CANCELED");
        flink.storeResult(job, "CANCELED");

        CompletableFuture<Api.Answer> answer;
        try (S3Gate verification = Fixtures.s3().on(Kind.HEAD, state).times(1).gateAfter()) {
            answer = CompletableFuture.supplyAsync(flink::askRestorePoint);
            verification.awaitArrival();
            cluster.restart();
            flink.look();
        }

        assertThat(answer.join().refused(409, "RESTORE_POINT_BROKEN")).contains("checkpoint 2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"s3a", "s3p", "s3"})
    void flinkGetsBackTheSchemeThatItUsed(String scheme) {
        MockJob job = running(scheme);
        assertThat(flink.savepoint().get("location").asString()).startsWith(scheme + "://");
        JsonNode stop = flink.stop();
        MockCluster.Stop asked = cluster.awaitStop();
        cluster.dead = true;
        String savepoint = cluster.finish(asked).toString().replaceFirst("s3", scheme);
        flink.storeResult(job, "SUCCEEDED");

        assertThat(asked.target().spelled()).startsWith(scheme + "://");
        assertThat(List.of(
                        api.result(stop).get("location"),
                        flink.askRestorePoint().ok().get("location"),
                        flink.record(job).get("savepoint"),
                        api.items(flink.pipeline + "/savepoints").get(0).get("location"),
                        api.post(flink.pipeline + "/holds").ok().get("location"),
                        flink.readCheckpoints(job).ok().at("/latest/savepoint/external_path")))
                .extracting(JsonNode::asString)
                .containsOnly(savepoint);
        assertThat(api.with("Accept", "text/plain")
                        .get(flink.pipeline + "/restore-point")
                        .text())
                .isEqualTo(savepoint);
    }

    @Test
    void aCheckpointThatOnlyStorageTellsOfHasTheSchemeOfThoseBefore() {
        MockJob job = running("s3p");
        cluster.dead = true;
        Location unreported = job.checkpoint();
        flink.vouch(job).ok();

        assertThat(flink.askRestorePoint().ok().get("location").asString())
                .isEqualTo(unreported.withAlias("s3p").spelled());
    }

    @Test
    void aSourceKeepsTheSchemeThatItWasRestoredWith() {
        Location source = flink.job().writeSavepoint(flink.registered.home.resolve("old"), SmallMetadata.SAVEPOINT);
        MockJob job = flink.job();
        job.scheme = "s3a";
        flink.cancel(flink.submit(job.restoring(source, 1)));

        assertThat(List.of(flink.askRestorePoint().ok(), flink.record(job).get("restoredFrom")))
                .extracting(point -> point.get("location").asString())
                .containsOnly(source.withAlias("s3a").spelled());
    }

    @Test
    void savepointsGoWhereTheAdminSpelledThem() {
        flink.configure(Map.of(
                        "savepointDirectory", flink.savepoints.withAlias("s3a").spelled()))
                .ok();
        running("s3p");
        flink.stop();

        assertThat(cluster.awaitStop().target().alias()).isEqualTo("s3a");
    }

    @Test
    void aJobThatHasReportedNoPathGetsTheSchemeOfItsClustersSettings() {
        cluster.playback = path -> Optional.of("[{\"key\": \"state.checkpoints.dir\", \"value\": \"s3a://any/where\"}]")
                .filter(settings -> path.equals("/jobmanager/config"));
        flink.submit(flink.job().withoutPeriodicCheckpoints());
        flink.stop();

        assertThat(cluster.awaitStop().target().alias()).isEqualTo("s3a");
    }

    @Test
    void aRestorePointIsNamedOnlyWhileItsFilesCanBeRead() {
        MockJob job = running("s3");
        flink.cancel(job);
        Location checkpoint = flink.restorePoint();

        for (Location file : Storage.list(checkpoint)) {
            for (S3Tier tier : S3Tier.values()) {
                Fixtures.s3().move(file, tier);
                if (tier.readable) {
                    assertThat(flink.restorePoint()).isEqualTo(checkpoint);
                } else {
                    assertThat(flink.refusal(job, "RESTORE_POINT_BROKEN")).contains("archived");
                }
            }
        }
    }

    @Test
    void aScanReportsAnArchivedFileAndChangesNoVerdict() {
        MockJob job = flink.job();
        Location state = Storage.write(job.directory.resolve("shared/" + UUID.randomUUID()), SmallMetadata.STATE);
        Location checkpoint = job.checkpointNeeding(state);
        Storage.write(job.directory.resolve("shared/" + UUID.randomUUID()), "an orphan");
        String request = "{'minAge': '0s', 'endedJobs': ['%s']}".formatted(job.id);
        JsonNode before = flink.registered.scan(request);

        for (S3Tier tier : List.of(S3Tier.GLACIER, S3Tier.RESTORED)) {
            Fixtures.s3().move(state, tier);
            JsonNode plan = flink.registered.scan(request);

            assertThat(plan.at("/details/totals/needed")).isEqualTo(before.at("/details/totals/needed"));
            assertThat(Registered.orphans(plan)).isOne();
            assertThat(plan.at("/details/broken").valueStream())
                    .as(tier.name())
                    .hasSize(tier.readable ? 0 : 1)
                    .allSatisfy(broken ->
                            assertThat(broken.toString()).contains(checkpoint + "/_metadata", "1 file archived"));
        }
    }

    @Test
    void aReadOnlyRootServesNoRestorePointWhileAnotherRootIsFrozen() {
        Location writable = Location.of(Fixtures.directory());
        try (Server server = Server.start(List.of(
                TestDatabase.create().settings(),
                Fixtures.root("own", writable, true),
                Fixtures.root("flink", Server.READ_ONLY, false)))) {
            Watched readOnly = new Watched(server, Server.READ_ONLY.resolve(Fixtures.unique("watched")));
            try (MockCluster ignored = readOnly.cluster) {
                MockJob job = readOnly.running();
                readOnly.cancel(job);
                Location checkpoint = readOnly.restorePoint();

                Storage.write(writable.resolve("_custody/fence.json"), "a newer database's");

                assertThat(readOnly.refusal(job, "ROOT_FROZEN")).contains("Root own");
                readOnly.api.result(readOnly.api.post("/roots/own/reconcile").ok());
                assertThat(readOnly.restorePoint()).isEqualTo(checkpoint);
            }
        }
    }

    private MockJob running(String scheme) {
        MockJob job = flink.job();
        job.scheme = scheme.equals("s3") ? null : scheme;
        job.checkpoint();
        return flink.submit(job);
    }
}
