package dev.custody.cleanup.trash;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.cleanup.queue.BatchStore;
import dev.custody.cleanup.report.QueueControls;
import dev.custody.cleanup.trash.Site.Deleted;
import dev.custody.cleanup.trash.TrashedFile.State;
import dev.custody.storage.Location;
import dev.custody.testkit.s3.S3Fault;
import dev.custody.testkit.s3.S3Gate;
import dev.custody.testkit.s3.S3Server;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Storage;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** On S3 a move is two requests, and anything can happen between them. */
class TrashOnS3Test extends TrashContract {

    private final S3Server s3 = Fixtures.s3();

    @Override
    Location newRoot() {
        return s3.newBucket();
    }

    @Test
    void aFileThatCannotBeCopiedStaysAndSaysWhy() {
        Deleted deleted = site.plan("denied", "allowed");
        try (S3Fault denied = s3.on(Kind.COPY, deleted.file(0)).fail(403)) {
            JsonNode applied = site.run(deleted.plan() + "/apply");

            assertThat(List.of(
                            applied.get("deleted").asInt(),
                            applied.get("failed").asInt()))
                    .containsExactly(1, 1);
            assertThat(site.api.items("/cleanup/failures").get(0).get("cause").asString())
                    .contains("Cannot move", "AccessDenied");
            assertThat(Storage.list(deleted.directory())).containsExactly(deleted.file(0));
        }

        site.run(deleted.plan() + "/undo");

        assertThat(site.api.items("/cleanup/failures")).isEmpty();
        deleted.assertWhole();
    }

    @Test
    void anUndoBetweenTheCopyAndTheDeleteStopsTheMoveAndLeavesNoCopy() {
        Deleted deleted = site.plan("chk-1/_metadata", "in-flight");
        JsonNode apply;
        JsonNode undo;
        try (S3Gate copied = s3.on(Kind.COPY, deleted.file(1)).gateAfter()) {
            apply = site.api.post(deleted.plan() + "/apply").ok();
            copied.awaitArrival();
            undo = site.api.post(deleted.plan() + "/undo").ok();
        }

        assertThat(site.api.result(undo).get("restored").asInt()).isEqualTo(1);
        assertThat(site.api.outcome(apply).at("/error/code").asString()).isEqualTo("PLAN_UNDONE");
        deleted.assertWhole();
        assertThat(site.copiesOf("in-flight")).isEmpty();
    }

    @Test
    void dataIsBackBeforeItsMetadataAndAnUndoThatFailsHoldsBackThePurge() {
        Deleted deleted = site.delete("chk-1/_metadata", "slow-to-return");
        try (S3Fault denied = s3.on(Kind.COPY, deleted.file(1)).fail(403)) {
            JsonNode undo = site.api.post(deleted.plan() + "/undo").ok();
            await("the undo to be refused").until(denied::hits, hits -> hits > 0);
            site.api.post(deleted.plan() + "/purge").refused(409, "UNDO_RUNNING");
            assertThat(site.api.outcome(undo).get("status").asString()).isEqualTo("FAILED");
            assertThat(Storage.list(deleted.directory())).isEmpty();
            site.after("8 days", deleted);
        }

        site.run(deleted.plan() + "/undo");

        deleted.assertWhole();
    }

    @Test
    void aDeleteThatGotNoAnswerAndLandsAfterTheUndoCostsNothing() {
        Deleted deleted = site.plan("late");
        try (S3Fault unanswered = s3.on(Kind.DELETE_OBJECTS, deleted.file(0)).dropBefore()) {
            site.run(deleted.plan() + "/apply");
            site.run(deleted.plan() + "/undo");
        }
        s3.remove(deleted.file(0));

        site.after("1 minute", deleted);

        deleted.assertWhole();
        site.after("5 minutes", deleted);
        site.awaitNoTraceOf(deleted, "late");
    }

    @Test
    void aDeleteThatARetryOvertookAndThatLandsAfterTheUndoCostsNothing() {
        Deleted deleted = site.plan("overtaken");
        try (S3Fault unanswered =
                s3.on(Kind.DELETE_OBJECTS, deleted.file(0)).times(1).dropBefore()) {
            site.run(deleted.plan() + "/apply");
        }
        site.after("5 seconds", deleted);
        assertThat(site.copiesOf("overtaken")).hasSize(1);
        assertThat(site.run(deleted.plan() + "/undo").get("restored").asInt()).isEqualTo(1);
        s3.remove(deleted.file(0));

        site.after("1 minute", deleted);

        deleted.assertWhole();
        assertThat(site.trashOf(deleted).get("restored").asInt()).isEqualTo(1);
        site.after("5 minutes", deleted);
        site.awaitNoTraceOf(deleted, "overtaken");
    }

    @Test
    void theCopiesOfAFileThatNeverLeftAreRemovedInTheEnd() {
        Deleted deleted = site.plan("undeletable");
        try (S3Fault denied = s3.on(Kind.DELETE_OBJECTS, deleted.file(0)).failKeys("AccessDenied")) {
            site.run(deleted.plan() + "/apply");
            assertThat(site.trashOf(deleted).get("files").asInt()).isZero();
            site.run(deleted.plan() + "/undo");
        }

        site.after("6 minutes", deleted);

        assertThat(site.copiesOf("undeletable")).isEmpty();
        deleted.assertWhole();
    }

    @Test
    void aDeleteWhoseAnswerIsLostCountsOnce() {
        Deleted deleted = site.plan("answer-lost");
        try (S3Fault lost = s3.on(Kind.DELETE_OBJECTS, deleted.file(0)).times(1).dropAfter()) {
            assertThat(site.run(deleted.plan() + "/apply").get("deleted").asInt())
                    .isEqualTo(1);
        }

        assertThat(site.trashOf(deleted).get("files").asInt()).isEqualTo(1);
        assertThat(site.copiesOf("answer-lost")).hasSize(1);
    }

    @Test
    void theRetriesOfAFileThatCannotBeMovedDoNotPutOffThePurgeOfTheRest() {
        Deleted deleted = site.plan("stuck", "long-gone");
        try (S3Fault denied = s3.on(Kind.COPY, deleted.file(0)).fail(403)) {
            site.run(deleted.plan() + "/apply");
            site.after("6 days", deleted);
            JsonNode purgeAt = site.trashOf(deleted).get("purgeAt");

            site.server.bean(QueueControls.class).retryFailures();
            await("the retries").until(() -> site.api.items("/cleanup/failures"), failures -> !failures.isEmpty());

            assertThat(site.trashOf(deleted).get("purgeAt")).isEqualTo(purgeAt);
            site.after("5 seconds", deleted);
            site.after("2 days", deleted);
            assertThat(site.trashOf(deleted).get("purged").asInt()).isEqualTo(1);
            assertThat(site.server.bean(BinStore.class).from(List.of(deleted.file(0)), State.STAYED))
                    .as("only the try that shares a bin with the other file is remembered")
                    .hasSize(1);
        } finally {
            site.server.bean(BatchStore.class).dropUnclaimed(deleted.id());
        }
    }

    @Test
    void aCopyThatAStalledNodeMakesInABinThatWasGivenUpIsRemoved() {
        Deleted deleted = site.plan("stalled-copy");
        CompletableFuture<?> move;
        try (S3Gate copying = s3.on(Kind.COPY, deleted.file(0)).gateBefore()) {
            move = CompletableFuture.runAsync(() -> site.moveWithoutClaim(deleted));
            copying.awaitArrival();
            site.after("5 seconds", deleted);
        }
        move.join();
        assertThat(site.copiesOf("stalled-copy")).hasSize(1);

        site.after("5 seconds", deleted);

        assertThat(site.copiesOf("stalled-copy")).isEmpty();
        deleted.assertWhole();
    }

    @Test
    void aFileThatIsWrittenAnewAfterItsCopyIsSpared() {
        Deleted deleted = site.plan("rewritten");
        JsonNode apply;
        try (S3Gate copied = s3.on(Kind.COPY, deleted.file(0)).gateAfter()) {
            apply = site.api.post(deleted.plan() + "/apply").ok();
            copied.awaitArrival();
            Storage.write(deleted.file(0), "newer");
        }

        assertThat(site.api.result(apply).get("spared").asInt()).isEqualTo(1);
        assertThat(Storage.read(deleted.file(0))).isEqualTo("newer");
    }

    @Test
    void aFileThatIsHealedIsOnRecordEvenIfItsNeighbourFails() {
        Deleted deleted = site.delete("healed", "unhealed");
        site.needed.addAll(deleted.files());
        try (S3Fault denied = s3.on(Kind.COPY, deleted.file(1)).fail(403)) {
            site.after("5 seconds", deleted);
        }

        assertThat(site.api.items("/audit?action=FILES_HEALED&subject="
                        + deleted.directory().name()))
                .extracting(entry -> entry.at("/detail/first").asString())
                .containsExactly(deleted.file(0).toString());
    }

    @Test
    void aRetryDoesNotListTheBinsOfEarlierTriesForAFileThatIsStillInItsPlace() {
        Deleted deleted = site.plan("still-there");
        try (S3Fault denied = s3.on(Kind.DELETE_OBJECTS, deleted.file(0)).failKeys("AccessDenied");
                S3Fault looks = s3.on(Kind.HEAD, site.trash).count()) {
            site.run(deleted.plan() + "/apply");

            assertThat(looks.hits()).as("one look confirms each copy").isEqualTo(denied.hits());
        } finally {
            site.server.bean(BatchStore.class).dropUnclaimed(deleted.id());
        }
    }
}
