package dev.custody.coordinator;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.coordinator.complete.CompletionWorkers;
import dev.custody.coordinator.complete.JobLifecycle;
import dev.custody.coordinator.state.NativeJobStore;
import dev.custody.pipelines.Failure;
import dev.custody.pipelines.Job;
import dev.custody.pipelines.Pipelines;
import dev.custody.registry.Ack;
import dev.custody.registry.AckRegistrar;
import dev.custody.registry.Checkpoint;
import dev.custody.registry.Checkpoints;
import dev.custody.registry.checkpoint.CheckpointStore;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Worker;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class LockTest {

    private final Pipelines pipelines = Server.shared().bean(Pipelines.class);
    private final Worker worker = Worker.start("");
    private final UUID job = UUID.fromString(worker.jobId());

    @Test
    void anAckWaitsForWhoeverHasItsPipelinesLock() {
        JsonNode pending = worker.trigger();

        Api.Answer answer = overtake(() -> worker.ack(pending, "t0", "{}"), () -> {});

        assertThat(answer.ok().get("outcome").asString()).isEqualTo("ACCEPTED");
    }

    @Test
    void anAckIsJudgedAgainIfAnotherNodeStoredOneMeanwhile() {
        JsonNode pending = worker.trigger();
        Ack ofOtherNode = new Ack(List.of(), null, null, null, 0, null);

        Api.Answer answer = overtake(() -> worker.ack(pending, "t0", "{'metadata': 1}"), () -> {
            AckRegistrar.AckBatch batch = Server.shared()
                    .bean(AckRegistrar.class)
                    .begin(job, pending.get("id").asLong(), List.of(Map.of("t0", ofOtherNode)))
                    .orElseThrow();
            batch.add(Map.of("t0", ofOtherNode), task -> ofOtherNode.digest());
            batch.store(Server.shared().bean(CompletionWorkers.class).handOver(batch.checkpoint()))
                    .orElseThrow();
        });

        answer.refused(409, "CONFLICTING_ACK");
    }

    @Test
    void anAckIsLateIfItsCheckpointWasAbortedMeanwhile() {
        JsonNode pending = worker.trigger();

        overtake(() -> worker.ack(pending, "t0", "{}"), this::endJob).refused(409, "LATE_ACK");
    }

    @Test
    void aTriggerThatWaitedSeesThatItsJobHasEnded() {
        overtake(() -> worker.api.post(worker.jobUrl() + "/checkpoints"), this::endJob)
                .refused(409, "JOB_ENDED");
    }

    @Test
    void aStartThatWaitedSeesThatItsCheckpointHasBroken() {
        Worker.Done source = worker.complete();
        worker.awaitSweeps(Server.shared());
        Checkpoint record = Server.shared().bean(Checkpoints.class).get(pipelines.get(worker.name), source.id());

        overtake(
                        () -> worker.tryStartJob(
                                Map.of("supersede", true, "restore", Map.of("location", source.location()))),
                        () -> Server.shared().bean(CheckpointStore.class).markBroken(record, "A file is absent."))
                .refused(409, "RESTORE_POINT_BROKEN");

        assertThat(worker.jobStatus()).isEqualTo("RUNNING");
    }

    private void endJob() {
        JobLifecycle lifecycle = Server.shared().bean(JobLifecycle.class);
        Server.shared()
                .bean(NativeJobStore.class)
                .locked(
                        job,
                        locked -> lifecycle.endAndRelease(locked, Job.End.failed(new Failure("TEST", "It ends."))));
    }

    /** Makes a change while the request waits for the lock. */
    private Api.Answer overtake(Supplier<Api.Answer> request, Runnable change) {
        return pipelines
                .locked(pipelines.get(worker.name).id(), locked -> {
                    CompletableFuture<Api.Answer> answer = CompletableFuture.supplyAsync(request);
                    await("the request to arrive").until(() -> answer.isDone() || someoneWaitsForThisTransaction());
                    assertThat(answer).isNotDone();
                    change.run();
                    return answer;
                })
                .join();
    }

    private static boolean someoneWaitsForThisTransaction() {
        return Server.shared()
                .jdbc()
                .sql("select exists (select from pg_locks where pg_backend_pid() = any (pg_blocking_pids(pid)))")
                .query(Boolean.class)
                .single();
    }
}
