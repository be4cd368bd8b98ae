package dev.custody.iceberg.expiry;

import static dev.custody.iceberg.TestTable.EVERYTHING;
import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.iceberg.Lake;
import dev.custody.iceberg.RestCatalogServer;
import dev.custody.iceberg.TestTable;
import dev.custody.storage.Location;
import dev.custody.testkit.s3.S3Fault;
import dev.custody.testkit.s3.S3Gate;
import dev.custody.testkit.s3.S3Server;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import java.util.Set;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

/** Storage fails, a catalog's answer is lost, or a writer gets in between two steps. */
class InterruptedExpiryTest {

    private final S3Server s3 = Fixtures.s3();

    @Test
    void whileTheOnlyRetainedListIsUnreadableNothingIsDeletedAndTheNoteOutlivesItsOperation() {
        TestTable table = TestTable.onS3(Lake.JDBC);
        table.churn();
        Set<Location> before = table.files();
        Location list = Location.parse(table.iceberg().currentSnapshot().manifestListLocation());

        try (S3Fault denied = s3.on(Kind.GET, list).fail(403)) {
            assertThat(table.failure(table.startExpiry(EVERYTHING), "TABLE_UNREADABLE"))
                    .contains(list.toString());
            await("the note to say why")
                    .until(() -> table.notes().at("/0/problem").asString("").contains(list.toString()));

            assertThat(table.files()).containsAll(before);
            assertThat(table.api()
                            .send("GET", "/actuator/health", null)
                            .body()
                            .at("/components/iceberg/status")
                            .asString())
                    .isEqualTo("DEGRADED");
        }
        table.awaitNoNotes();
        assertThat(table.snapshots()).hasSize(1);
        table.assertExact();
    }

    @Test
    void anOutageOfTheDatabaseIsNotBlamedOnTheNote() {
        TestTable table = TestTable.onS3(Lake.JDBC);
        table.churn();
        JdbcClient jdbc = Server.shared().jdbc();
        Location list = Location.parse(table.iceberg().currentSnapshot().manifestListLocation());
        try (S3Fault denied = s3.on(Kind.GET, list).fail(403)) {
            table.failure(table.startExpiry(EVERYTHING), "TABLE_UNREADABLE");
            // A sequence counts the tries, because it is not rolled back.
            jdbc.sql("""
                    create sequence refused_plans;
                    create function refuse_plan() returns trigger language plpgsql as $$
                        begin perform nextval('refused_plans'); raise disk_full; end $$;
                    create trigger refusal before insert on plans for each row when (new.scope = '%s') execute function refuse_plan()
                    """.formatted(table.metadata().uuid())).update();
        }

        JdbcClient.MappedQuerySpec<Long> tries =
                jdbc.sql("select last_value from refused_plans").query(Long.class);
        await("a second try").until(tries::single, count -> count > 1);

        assertThat(table.notes().at("/0/problem").asString("")).doesNotContain("unexpectedly");
        jdbc.sql("drop function refuse_plan cascade").update();
        table.awaitNoNotes();
        table.assertExact();
    }

    @Test
    void whileARetainedManifestIsAbsentNothingIsDeleted() {
        TestTable table = TestTable.onS3(Lake.JDBC);
        table.churn();
        Location manifest = Location.parse(
                table.iceberg().currentSnapshot().allManifests(Lake.IO).get(0).path());
        byte[] content = s3.read(manifest);
        s3.remove(manifest);
        Set<Location> before = table.files();

        assertThat(table.failure(table.startExpiry(EVERYTHING), "TABLE_UNREADABLE"))
                .contains(manifest.toString());
        assertThat(table.files()).containsAll(before);

        s3.put(manifest, content);
        table.awaitNoNotes();
        assertThat(table.snapshots()).hasSize(1);
        table.assertExact();
    }

    @Test
    void afterAConflictTheSnapshotsAreChosenAgain() {
        TestTable table = TestTable.onS3(Lake.JDBC);
        Location dropped = table.churn();

        JsonNode operation;
        try (S3Gate commit = s3.on(Kind.PUT, table.location()).gateBefore()) {
            operation = table.startExpiry(EVERYTHING);
            commit.awaitArrival();
            assertThat(table.notes().at("/0/state").asString()).isEqualTo("UNCONFIRMED");
            table.set(TableProperties.MIN_SNAPSHOTS_TO_KEEP, "3");
        }

        assertThat(table.api().result(operation).get("expiredSnapshots").asInt())
                .isZero();
        assertThat(table.files()).contains(dropped);
        assertThat(table.notes()).isEmpty();
    }

    @Test
    void aFileThatIsAddedAgainAfterThePlanIsSpared() {
        TestTable table = TestTable.onS3(Lake.JDBC);
        Location dropped = table.churn();

        JsonNode result = table.api().result(whilePlanning(table, () -> table.append(dropped)));

        assertThat(table.planned(result, "ORPHAN")).contains(dropped);
        assertThat(table.files()).contains(dropped);
        table.assertExact();
    }

    @Test
    void anApplyThatFailsBecauseGcWasDisabledLeaksNothing() {
        TestTable table = TestTable.onS3(Lake.JDBC);
        table.churn();
        Set<Location> before = table.files();

        table.failure(whilePlanning(table, () -> table.set(TableProperties.GC_ENABLED, "false")), "GC_DISABLED");
        assertThat(table.files()).containsAll(before);

        table.set(TableProperties.GC_ENABLED, "true");
        table.awaitNoNotes();
        table.assertExact();
    }

    @Test
    void aQueueThatIsVoidedAfterTheManifestsAreGoneLeaksNoData() {
        TestTable table = TestTable.onS3(Lake.JDBC);
        Location dropped = table.churn();

        try (S3Fault refused = s3.on(Kind.DELETE_OBJECTS, dropped).failKeys("AccessDenied")) {
            JsonNode operation = table.startExpiry(EVERYTHING);
            await("the lists to be deleted")
                    .until(() -> table.files().stream()
                                    .filter(file -> file.name().startsWith("snap-"))
                                    .count()
                            == 1);
            // What a reconcile does, to this table alone, since other tests share the root.
            JdbcClient jdbc = Server.shared().jdbc();
            String uuid = table.metadata().uuid();
            jdbc.sql("update plans set status = 'VOID' where scope = ?")
                    .param(uuid)
                    .update();
            await("the retry to be voided")
                    .until(() -> jdbc.sql(
                                            "delete from deletion_batches where scope = ? and state <> 'DONE' and claim is null")
                                    .param(uuid)
                                    .update()
                            > 0);
            table.api().outcome(operation);
            assertThat(table.files()).contains(dropped);
        }
        table.awaitNoNotes();
        table.assertExact();
    }

    @Test
    void aFileThatIsAddedAgainWhileItWaitsOnTheQueueIsSparedOnceItsProofIsStale() {
        TestTable table = TestTable.onS3(Lake.JDBC);
        Location dropped = table.churn();
        JsonNode operation;
        try (S3Fault refused = s3.on(Kind.DELETE_OBJECTS, dropped).failKeys("AccessDenied")) {
            operation = table.startExpiry(EVERYTHING);
            await("a first try").until(() -> refused.hits() > 0);
            table.append(dropped);
            await("the proof of its retry to age, or a quick retry to spare the file")
                    .until(() -> age(
                                    table,
                                    "deletion_batches",
                                    "proven_at",
                                    "scope = ? and state <> 'DONE' and claim is null")
                            || hasNoBatchLeft(table));
        }

        table.api().outcome(operation);

        table.awaitNoNotes();
        table.assertExact();
    }

    @Test
    void theNoteOfACommitThatNeverHappenedGoesAfterAnHourAndTakesNoFile() {
        TestTable table = TestTable.onS3(Lake.REST);
        table.churn();
        Lake.REST_SERVER.onNextCommit(table.name(), commit -> {
            table.set(TableProperties.MIN_SNAPSHOTS_TO_KEEP, "3");
            return 500;
        });
        assertThat(table.expire(EVERYTHING).get("expiredSnapshots").asInt()).isZero();
        assertThat(table.notes().at("/0/state").asString()).isEqualTo("UNCONFIRMED");

        age(table, "iceberg_notes", "created_at", "table_uuid = ?");

        table.awaitNoNotes();
        assertThat(table.snapshots()).hasSize(3);
        table.assertExact();
    }

    @ParameterizedTest
    @ValueSource(ints = {RestCatalogServer.AS_IT_WAS, 500})
    void theNoteOfACommitThatNeverHappenedDeletesNothingThatALaterExpirySpares(int laterAnswer) {
        TestTable table = TestTable.onS3(Lake.REST);
        Location dropped = table.churn();
        Lake.REST_SERVER.onNextCommit(table.name(), commit -> {
            table.set(TableProperties.MIN_SNAPSHOTS_TO_KEEP, "3");
            return 500;
        });
        table.expire(EVERYTHING);
        table.set(TableProperties.MIN_SNAPSHOTS_TO_KEEP, "1");
        Lake.REST_SERVER.onNextCommit(table.name(), commit -> {
            commit.run();
            return laterAnswer;
        });

        table.expire(EVERYTHING.replace("}", ", 'level': 'NONE'}"));

        table.awaitNoNotes();
        assertThat(table.snapshots()).hasSize(1);
        assertThat(table.files()).contains(dropped);
    }

    @Test
    void aTableThatIsReplacedMeanwhileLosesNothing() {
        TestTable table = TestTable.onS3(Lake.JDBC);
        Location dropped = table.churn();

        JsonNode operation = whilePlanning(table, () -> {
            Lake.catalog(Lake.JDBC).dropTable(table.identifier(), false);
            Lake.catalog(Lake.JDBC)
                    .buildTable(table.identifier(), TestTable.SCHEMA)
                    .withLocation(table.location().toString())
                    .create();
            table.append(dropped);
        });

        table.failure(operation, "TABLE_REPLACED");
        assertThat(table.files()).contains(dropped);
        table.api().items("/iceberg/notes").stream()
                .filter(note -> note.get("operation").equals(operation.get("id")))
                .forEach(note ->
                        table.api().delete("/iceberg/notes/" + note.get("id")).expect(204));
        assertThat(table.expire(EVERYTHING).get("deleted").asInt())
                .as("the new table takes the location over")
                .isZero();
    }

    @ParameterizedTest
    @CsvSource({"true, 500", "true, 409", "false, 500"})
    void aCommitWithAMisleadingAnswerIsFoundOut(boolean carriedOut, int status) {
        TestTable table = TestTable.onS3(Lake.REST);
        table.churn();
        Lake.REST_SERVER.onNextCommit(table.name(), commit -> {
            if (carriedOut) {
                commit.run();
            }
            table.append();
            return status;
        });

        JsonNode result = table.expire(EVERYTHING);

        assertThat(result.get("expiredSnapshots").asInt()).isEqualTo(carriedOut ? 2 : 3);
        table.assertExact();
        table.awaitNoNotes();
    }

    @Test
    void aRollbackDuringARestCommitKeepsMain() {
        TestTable table = TestTable.onS3(Lake.REST);
        Location first = table.churn();
        long target = table.snapshots().get(0);
        Lake.REST_SERVER.beforeNextCommit(
                table.name(),
                () -> table.iceberg().manageSnapshots().rollbackTo(target).commit());

        table.expire(EVERYTHING);

        assertThat(table.head()).isEqualTo(target);
        assertThat(table.files()).contains(first);
        table.assertExact();
    }

    @Test
    void aHarmlessChangeDuringARestCommitHoldsNothing() {
        TestTable table = TestTable.onS3(Lake.REST);
        table.churn();
        Lake.REST_SERVER.beforeNextCommit(
                table.name(),
                () -> table.iceberg()
                        .manageSnapshots()
                        .createTag("new", table.head())
                        .commit());

        assertThat(table.expire(EVERYTHING).get("expiredSnapshots").asInt()).isEqualTo(2);
        table.assertExact();
    }

    @Test
    void aTagThatVanishesInARestCommitStopsAllDeletionUntilAPersonHasLooked() {
        TestTable table = TestTable.onS3(Lake.REST);
        Location tagged = table.churn();
        Location stray = table.write("data/stray.parquet");
        JsonNode earlierScan = table.scan("{}");
        Set<Location> before = table.files();
        Lake.REST_SERVER.beforeNextCommit(
                table.name(),
                () -> table.iceberg()
                        .manageSnapshots()
                        .createTag("audit", table.snapshots().get(0))
                        .commit());

        assertThat(table.failure(table.startExpiry(EVERYTHING), "REF_LOST")).contains("'audit'");
        table.failure(table.startScan("{}"), "REF_LOST");
        table.failure(table.startApply(earlierScan), "REF_LOST");
        assertThat(table.files()).containsAll(before);
        assertThat(table.notes().at("/0/state").asString()).isEqualTo("HELD");

        table.api().delete("/iceberg/notes/" + table.notes().at("/0/id")).expect(204);

        assertThat(table.planned(table.scan("{}"), "ORPHAN")).containsExactlyInAnyOrder(tagged, stray);
    }

    @Test
    void aLogThatCannotRuleOutALostTagHoldsTheNoteToo() {
        TestTable table = TestTable.onS3(Lake.REST);
        table.set(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "1");
        Location tagged = table.churn();
        Lake.REST_SERVER.onNextCommit(table.name(), commit -> {
            table.iceberg()
                    .manageSnapshots()
                    .createTag("audit", table.snapshots().get(0))
                    .commit();
            commit.run();
            table.append();
            return RestCatalogServer.AS_IT_WAS;
        });

        assertThat(table.failure(table.startExpiry(EVERYTHING), "REF_LOST")).contains("no longer shows");
        assertThat(table.files()).contains(tagged);
        table.api().delete("/iceberg/notes/" + table.notes().at("/0/id")).expect(204);
    }

    /** Moves a time in the table's rows two hours back, and returns whether there were any. */
    private static boolean hasNoBatchLeft(TestTable table) {
        return Server.shared()
                .jdbc()
                .sql("select not exists (select from deletion_batches where scope = ? and state <> 'DONE')")
                .param(table.metadata().uuid())
                .query(Boolean.class)
                .single();
    }

    private static boolean age(TestTable table, String rows, String time, String where) {
        return Server.shared()
                        .jdbc()
                        .sql("update %s set %s = now() - interval '2 hours' where %s".formatted(rows, time, where))
                        .param(table.metadata().uuid())
                        .update()
                > 0;
    }

    /** Starts an expiry, and acts after its commit and its walk, before its apply. */
    private JsonNode whilePlanning(TestTable table, Runnable action) {
        try (S3Gate planning = s3.on(Kind.HEAD, table.location()).gateBefore()) {
            JsonNode operation = table.startExpiry(EVERYTHING);
            planning.awaitArrival();
            action.run();
            return operation;
        }
    }
}
