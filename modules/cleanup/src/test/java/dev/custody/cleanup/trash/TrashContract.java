package dev.custody.cleanup.trash;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.custody.cleanup.Trash;
import dev.custody.cleanup.trash.Site.Deleted;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.Roots;
import dev.custody.storage.Store;
import dev.custody.storage.StoredFile;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.TestDatabase;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.transaction.support.TransactionTemplate;
import tools.jackson.databind.JsonNode;

/** What holds for the trash in every kind of store. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class TrashContract {

    Site site;

    abstract Location newRoot();

    @BeforeAll
    void start() {
        site = new Site(newRoot()).start(TestDatabase.create(), Map.of());
    }

    @AfterAll
    void stop() {
        site.close();
    }

    @Test
    void anApplyMovesFilesUnderOpaqueNamesAndAnUndoBringsThemBack() {
        Deleted deleted = site.plan("chk-7/_metadata", "shared/one.sst");

        JsonNode applied = site.run(deleted.plan() + "/apply");

        assertThat(Storage.list(deleted.directory())).isEmpty();
        assertThat(List.of(
                        applied.get("trashedBytes").asInt(),
                        applied.get("freedBytes").asInt()))
                .containsExactly(29, 0);
        assertThat(site.copiesOf("shared/one.sst"))
                .singleElement()
                .asString()
                .matches(".*/_custody/trash/[0-9a-f-]{36}/0");
        JsonNode listed = site.api.items("/cleanup/trash").get(0);
        assertThat(listed.get("plan").asString()).isEqualTo(deleted.id().toString());
        assertThat(listed.get("bytes").asInt()).isEqualTo(29);
        assertThat(Duration.between(
                        Instant.parse(listed.get("movedAt").asString()),
                        Instant.parse(listed.get("purgeAt").asString())))
                .hasDays(7);
        assertThat(site.explain(deleted.file(1)).get("state").asString()).isEqualTo("DELETED");
        assertThat(site.explain(deleted.file(1)).get("recoverableUntil")).isEqualTo(listed.get("purgeAt"));

        JsonNode undo = site.api.post(deleted.plan() + "/undo").expect(202);

        assertThat(site.api.result(undo).get("restored").asInt()).isEqualTo(2);
        assertThat(site.api.result(undo).get("listedAgain").asString())
                .isEqualTo(deleted.directory().name());
        deleted.assertWhole();
        assertThat(Storage.list(site.trash))
                .noneMatch(file -> Storage.read(file).contains("shared/one.sst"));
        assertThat(site.api.items("/cleanup/trash"))
                .noneMatch(item -> item.get("plan").equals(listed.get("plan")));
        assertThat(site.api.post(deleted.plan() + "/undo").expect(202).get("id"))
                .isEqualTo(undo.get("id"));
        site.api.post(deleted.plan() + "/apply").refused(409, "PLAN_UNDONE");
    }

    @Test
    void whatWasUndoneIsKeptFromOldAndNewPlansUntilItIsReleased() {
        Deleted deleted = site.plan("kept");
        String older = site.scan(deleted.directory());
        site.run(deleted.plan() + "/apply");
        site.run(deleted.plan() + "/undo");

        assertThat(site.run(older + "/apply").get("spared").asInt()).isEqualTo(1);
        assertThat(site.api
                        .get(site.scan(deleted.directory()))
                        .ok()
                        .at("/totals/NEEDED/files")
                        .asInt())
                .isEqualTo(1);
        assertThat(site.explain(deleted.file(0)).get("state").asString()).isEqualTo("KEPT");
        assertThat(site.api.items("/cleanup/kept").get(0).get("kept").asInt()).isEqualTo(1);

        site.api.post(deleted.plan() + "/release").ok();

        assertThat(site.run(site.scan(deleted.directory()) + "/apply")
                        .get("deleted")
                        .asInt())
                .isEqualTo(1);
    }

    @Test
    void anUndoNeverReplacesANewerFileEvenOfTheSameSize() {
        Deleted deleted = site.delete("taken", "other");
        Storage.write(deleted.file(0), "newer");

        JsonNode undone = site.run(deleted.plan() + "/undo");

        assertThat(Storage.read(deleted.file(0))).isEqualTo("newer");
        assertThat(Storage.read(deleted.file(1))).isEqualTo("other");
        assertThat(undone.get("skipped").asInt()).isEqualTo(1);
        assertThat(undone.at("/notRestored/0/why").asString())
                .contains(site.copiesOf("taken").get(0).toString());
    }

    @Test
    void oneFileCanBePutBackAndKeepsItsRealTime() {
        Deleted deleted = site.plan("wanted", "unwanted");
        Store store = site.server.bean(Roots.class).storeOf(site.root);
        Instant written = store.stat(deleted.file(0)).orElseThrow().modifiedAt();
        site.run(deleted.plan() + "/apply");
        await("the next second").until(Instant::now, now -> now.isAfter(written.plusSeconds(1)));

        site.api.result(site.api
                .post(
                        "/cleanup/trash/put-back",
                        Map.of("location", deleted.file(0).toString()))
                .expect(202));

        assertThat(Storage.list(deleted.directory())).containsExactly(deleted.file(0));
        StoredFile back = store.stat(deleted.file(0)).orElseThrow();
        assertThat(site.server
                        .bean(Trash.class)
                        .originalTimes(List.of(back))
                        .getOrDefault(back.location(), back.modifiedAt()))
                .isEqualTo(written);
        assertThat(site.trashOf(deleted).get("kept").asInt()).isEqualTo(1);
        site.api
                .post(
                        "/cleanup/trash/put-back",
                        Map.of("location", deleted.file(0).toString()))
                .refused(404, "NOT_IN_TRASH");
    }

    @Test
    void theOwnerIsAskedSoonAndAgainBeforeThePurge() {
        Deleted deleted = site.delete("needed-soon", "needed-late", "never-needed");
        site.needed.add(deleted.file(0));

        site.after("5 seconds", deleted);

        assertThat(Storage.list(deleted.directory())).containsExactly(deleted.file(0));
        JsonNode healed = site.api
                .items("/audit?action=FILES_HEALED&subject="
                        + deleted.directory().name())
                .get(0);
        assertThat(healed.at("/detail/why").asString()).isEqualTo("A job needs it.");
        assertThat(site.server.alertsOf(deleted.directory().name()).get("FILES_PUT_BACK"))
                .contains(deleted.file(0).toString(), "A job needs it.");

        site.after("6 days", deleted);
        assertThat(site.copiesOf("never-needed")).hasSize(1);
        site.needed.add(deleted.file(1));
        site.after("1 day", deleted);

        assertThat(Storage.list(deleted.directory())).containsExactlyInAnyOrder(deleted.file(0), deleted.file(1));
        site.awaitNoTraceOf(deleted, "never-needed");
        assertThat(site.explain(deleted.file(2)).get("state").asString()).isEqualTo("DELETED");
        assertThat(site.explain(deleted.file(2)).get("recoverableUntil").isNull())
                .isTrue();
    }

    @Test
    void aMissingFileIsHealedOnlyIfItIsTheOneThatIsNeeded() {
        Deleted deleted = site.delete("namesake");
        Trash trash = site.server.bean(Trash.class);

        assertThat(trash.heal(deleted.files(), file -> file.size() == 99, "A scan missed it."))
                .isEmpty();
        assertThat(trash.heal(deleted.files(), file -> file.size() == 8, "A scan missed it."))
                .containsExactly(deleted.file(0));
        deleted.assertWhole();
    }

    @Test
    void nothingIsPurgedWhileTheOwnerCannotAnswerUnlessAnAdminInsists() {
        Deleted deleted = site.delete("in-doubt");
        site.ownerIsDown = true;
        try {
            site.after("8 days", deleted);
            assertThat(site.trashOf(deleted).get("problem").asString()).contains("The catalog is down");
            assertThat(site.server.alertsOf(deleted.directory().name()).get("PURGE_OVERDUE"))
                    .contains(deleted.id().toString(), "The catalog is down");
            assertThat(site.api
                            .outcome(site.api.post(deleted.plan() + "/purge").expect(202))
                            .at("/error/code")
                            .asString())
                    .isEqualTo("PURGE_UNCHECKED");
            assertThat(site.copiesOf("in-doubt")).hasSize(1);

            JsonNode purged = site.api.result(
                    site.api.post(deleted.plan() + "/purge", "{'force': true}").expect(202));

            assertThat(purged.get("freedBytes").asInt()).isEqualTo(8);
        } finally {
            site.ownerIsDown = false;
        }
        assertThat(Storage.list(site.trash))
                .noneMatch(file -> Storage.read(file).contains("in-doubt"));
        assertThat(site.server.alertsOf(deleted.directory().name())).isEmpty();
        assertThat(site.api.post(deleted.plan() + "/undo").refused(409, "NOTHING_TO_UNDO"))
                .contains("purged");
    }

    @Test
    void anUndoThatWaitedForAPurgeIsRefused() {
        Deleted deleted = site.delete("just-purged");
        Deposit deposit = site.server.bean(DepositStore.class).of(deleted.id()).get(0);

        CompletableFuture<String> refusal = site.server
                .bean(TransactionTemplate.class)
                .execute(transaction -> {
                    site.server.bean(Purges.class).purge(deposit, Instant.now());
                    CompletableFuture<String> undo = CompletableFuture.supplyAsync(
                            () -> site.api.post(deleted.plan() + "/undo").refused(409, "NOTHING_TO_UNDO"));
                    await("the undo to wait")
                            .pollInSameThread()
                            .until(() -> site.server
                                    .jdbc()
                                    .sql(
                                            "select exists (select from pg_locks where not granted and pg_backend_pid() = any (pg_blocking_pids(pid)))")
                                    .query(Boolean.class)
                                    .single());
                    return undo;
                });

        assertThat(refusal.join()).contains("purged");
    }

    @Test
    void aPauseHoldsBackAPurgeButNotAnUndo() {
        Deleted deleted = site.delete("paused");
        site.api.post("/roots/state/pause").ok();
        try {
            site.after("8 days", deleted);
            site.api.post(deleted.plan() + "/purge").refused(409, "ROOT_PAUSED");

            site.run(deleted.plan() + "/undo");
        } finally {
            site.api.post("/roots/state/resume").ok();
        }
        deleted.assertWhole();
    }

    @Test
    void aPlanOutlivesItsRetentionWhileItHasTrashOrKeepsFiles() {
        Deleted trashed = site.delete("old-plan");
        Deleted undone = site.delete("old-undo");
        Deleted idle = site.plan("old-scan");
        site.run(undone.plan() + "/undo");
        site.server
                .jdbc()
                .sql("update plans set created_at = now() - interval '8 days' where id in (?, ?, ?)")
                .params(trashed.id(), undone.id(), idle.id())
                .update();

        site.server.runChores("expire-cleanup");

        site.api.get(trashed.plan()).ok();
        site.api.get(undone.plan()).ok();
        site.api.get(idle.plan()).refused(404, "UNKNOWN_PLAN");
    }

    @Test
    void aPlanThatDeletedNothingHasNothingToUndoAndSaysWhatWasGoneAlready() {
        Deleted deleted = site.plan("vanished");
        site.api.post(deleted.plan() + "/undo").refused(409, "NOTHING_TO_UNDO");
        Storage.remove(deleted.file(0));

        JsonNode applied = site.run(deleted.plan() + "/apply");

        assertThat(List.of(
                        applied.get("deleted").asInt(),
                        applied.get("alreadyGone").asInt()))
                .containsExactly(0, 1);
        site.api.post(deleted.plan() + "/undo").refused(409, "NOTHING_TO_UNDO");
    }

    @Test
    void afterTheDatabaseIsLostAReconcileFindsTheTrashAndItCanBeUndoneAndPurged() {
        Site lost = new Site(newRoot());
        Deleted undone;
        Deleted purged;
        try (Site first = lost.start(TestDatabase.create(), Map.of())) {
            undone = first.delete("chk-1/_metadata", "shared/a");
            purged = first.delete("b");
        }
        try (Site second = lost.start(TestDatabase.create(), Map.of("custody.storage.roots.state.trash-for", "0s"))) {
            assertThat(second.run("/roots/state/reconcile").get("plansInTrash").asInt())
                    .isEqualTo(2);
            assertThat(second.api.items("/cleanup/trash")).hasSize(2);
            assertThat(second.api.items(undone.plan() + "/files")).hasSize(2);

            second.run(undone.plan() + "/undo");
            second.run(purged.plan() + "/purge");

            undone.assertWhole();
            Deleted outright = second.plan("c");
            assertThat(second.run(outright.plan() + "/apply").get("freedBytes").asInt())
                    .isEqualTo(1);
            assertThat(second.api.post(outright.plan() + "/undo").refused(409, "NOTHING_TO_UNDO"))
                    .contains("outright");
            assertThat(Storage.list(second.trash)).isEmpty();
        }
    }

    @Test
    void aReconcileThatAnotherNodeHasFinishedLeavesTheTrashAlone() {
        site.delete("in-use-again");
        Root root = site.server.bean(Roots.class).containing(site.root).orElseThrow();

        assertThatThrownBy(() -> site.server.bean(TrashImport.class).reconcile(root))
                .hasMessageContaining("Another node has finished");
    }

    /** Neither the file nor an index that names it. */
}
