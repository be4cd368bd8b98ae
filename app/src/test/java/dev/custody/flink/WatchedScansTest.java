package dev.custody.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.storage.Location;
import dev.custody.support.Storage;
import dev.custody.testkit.Api;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WatchedScansTest {

    @RegisterExtension
    final Watched flink = new Watched();

    private final Api api = flink.api;

    @Test
    void aProvenEndNeedsNoVouchingUntilSomethingWritesUnderItsId() {
        MockJob proven = flink.running();
        Location orphan = plant(proven, "shared");
        flink.cancel(proven);
        MockJob reused = flink.running();
        flink.cancel(reused);
        plant(reused, "shared");
        MockJob unproven = flink.running();
        plant(unproven, "shared");
        unproven.end("CANCELED");
        MockJob running = flink.running();
        plant(running, "shared");

        assertThat(orphans("{'minAge': '0s', 'endedJobs': ['%s']}".formatted(running.id)))
                .containsExactly(orphan);
    }

    @Test
    void retiringSparesTheRestorePointWhatIsHeldAndWhatAJobStandsOn() {
        List<Location> last = new ArrayList<>();
        for (int run = 0; run < 4; run++) {
            MockJob job = flink.job();
            last.add(job.checkpoint());
            flink.submit(job);
            api.put(flink.pipeline + "/pins/early", Map.of("checkpoint", run + 1))
                    .refused(409, "CHECKPOINT_NOT_HOLDABLE");
            flink.cancel(job);
        }
        api.put(flink.pipeline + "/pins/audit", Map.of("checkpoint", 1)).ok();
        flink.submit(new MockJob(MockJob.randomId(), "replay", flink.checkpoints).restoring(last.get(1), 1));

        assertThat(orphans("{'minAge': '0s', 'retireAfter': '0s'}"))
                .containsExactlyInAnyOrderElementsOf(Storage.list(last.get(2)));
    }

    @Test
    void aRunningJobHasOrphansOnlyAfterTwoMoreCheckpointsAndOnlyInSetUpsThatAllowIt() {
        MockJob plain = flink.running();
        Location orphan = plant(plain, "shared");
        plant(plain, "taskowned");
        Location inFlight = plant(plain, "shared");
        MockJob merging = flink.running();
        plant(merging, "shared");
        plant(merging, "taskowned/job_" + merging.id + "_tm_1");
        MockJob forst = flink.job();
        forst.backend = "ForStStateBackend";
        forst.checkpoint();
        plant(flink.submit(forst), "shared");
        flink.configure(Map.of("pollInterval", "1h")).ok();
        Location kept = plant(merging, "shared");
        flink.cluster.onListing = () -> {
            // Only the scan's wait lets the jobs go on, so the listing sees no checkpoint that needs the file in
            // flight.
            if (Thread.getAllStackTraces().values().stream()
                    .flatMap(Arrays::stream)
                    .anyMatch(frame -> frame.getClassName().equals(TwoCheckpoints.class.getName()))) {
                plain.checkpointNeeding(inFlight);
                merging.checkpointNeeding(kept);
                forst.checkpoint();
            }
        };

        assertThat(orphans("{'minAge': '0s', 'includeRunning': true}").stream().filter(Storage::exists))
                .containsExactly(orphan);
    }

    private static Location plant(MockJob job, String folder) {
        Location file = Storage.write(job.directory.resolve(folder + "/" + UUID.randomUUID()), SmallMetadata.STATE);
        assertThat(file.toPath().toFile().setLastModified(System.currentTimeMillis()))
                .isTrue();
        return file;
    }

    private List<Location> orphans(String request) {
        return flink.registered.verdicts(flink.registered.scan(request)).entrySet().stream()
                .filter(verdict -> verdict.getValue().equals("ORPHAN"))
                .map(verdict -> flink.registered.home.resolve(verdict.getKey()))
                .toList();
    }
}
