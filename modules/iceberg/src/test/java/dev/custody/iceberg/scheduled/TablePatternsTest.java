package dev.custody.iceberg.scheduled;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.custody.iceberg.Lake;
import dev.custody.iceberg.TestTable;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.TestSchedule;
import dev.custody.testkit.TestSchedule.Report;
import dev.custody.testkit.s3.S3Fault;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class TablePatternsTest {

    private static final String EXPIRY = "ICEBERG_EXPIRY";
    private static final String ALL_BUT_THE_LAST = "'parameters': {'olderThan': '0s', 'retainLast': 1}";

    private final Server server = Server.shared();
    private final Api api = server.api();
    private final String fleet = Fixtures.unique("fleet") + "_";
    private final String prefix = "lake.db." + fleet;
    private final List<TestTable> tables = new ArrayList<>();

    @AfterEach
    void dropTheTables() {
        tables.forEach(TestTable::drop);
    }

    @Test
    void oneRuleExpiresAFleetAndShortensNoTablesOwnRetention() {
        TestTable plain = churned("plain");
        TestTable longAge = churned("age");
        longAge.set("history.expire.max-snapshot-age-ms", "86400000");
        TestTable many = churned("many");
        many.set("history.expire.min-snapshots-to-keep", "2");
        TestTable branched = churned("branch");
        branched.iceberg().manageSnapshots().setMinSnapshotsToKeep("main", 3).commit();
        TestTable borrowed = churned("gc");
        borrowed.set("gc.enabled", "false");
        TestTable ledger = churned("ledger");
        TestTable broken = churned("broken");
        broken.set("history.expire.min-snapshots-to-keep", "some");

        try (TestSchedule rule = TestSchedule.create(
                api, EXPIRY, prefix + "*", "'exclude': ['%s'], %s".formatted(prefix + "LEDGER", ALL_BUT_THE_LAST))) {
            Report preview = rule.preview();
            assertThat(plain.snapshots()).hasSize(3);
            Report turn = rule.run();

            assertThat(turn.outcomes())
                    .isEqualTo(preview.outcomes())
                    .isEqualTo(Map.of(
                            prefix + "plain",
                            "DONE",
                            prefix + "age",
                            "UNCHANGED",
                            prefix + "many",
                            "DONE",
                            prefix + "branch",
                            "UNCHANGED",
                            prefix + "gc",
                            "REFUSED",
                            prefix + "ledger",
                            "LEFT_ALONE",
                            prefix + "broken",
                            "FAILED"));
            assertThat(turn.total("bytes")).isPositive().isEqualTo(preview.total("bytes"));
            assertThat(List.of(plain, many, longAge, branched, borrowed, ledger))
                    .extracting(table -> table.snapshots().size())
                    .containsExactly(1, 2, 3, 3, 3, 3);
            plain.assertExact();
            assertThat(alertOf(rule)).isEmpty();

            churned("new");
            assertThat(rule.run().outcomes())
                    .containsEntry(prefix + "new", "DONE")
                    .containsEntry(prefix + "plain", "UNCHANGED");
            assertThat(alertOf(rule))
                    .contains("two turns: 1.", prefix + "broken")
                    .doesNotContain(prefix + "gc");

            rule.change("{'exclude': ['%sledger', '%sbroken']}".formatted(prefix, prefix));
            rule.run();
            assertThat(alertOf(rule)).isEmpty();
        }
    }

    @Test
    void theMostSpecificScheduleWinsAndWhatItDoesNotWantFallsToNoOther() {
        Stream.of("a", "eu_a", "eu_kept", "eu_audit", "us_a", "named").forEach(this::churned);

        try (TestSchedule wide = TestSchedule.create(api, EXPIRY, prefix + "*", ALL_BUT_THE_LAST);
                TestSchedule eu = TestSchedule.create(
                        api,
                        EXPIRY,
                        prefix + "eu_*",
                        "'exclude': ['%seu_kept'], %s".formatted(prefix, ALL_BUT_THE_LAST));
                TestSchedule audit = TestSchedule.create(api, EXPIRY, prefix + "*_audit", "");
                TestSchedule us = TestSchedule.create(api, EXPIRY, prefix + "us_*", "'paused': true");
                TestSchedule named = TestSchedule.create(api, EXPIRY, prefix + "named", "")) {
            Report turn = wide.run();
            assertThat(turn.total("done")).isEqualTo(1);
            assertThat(turn.detailOf(prefix + "us_a")).contains(us.name(), "paused");
            assertThat(turn.detailOf(prefix + "named")).contains(named.name());
            Report european = eu.run();
            assertThat(european.outcomes())
                    .isEqualTo(Map.of(
                            prefix + "eu_a", "DONE", prefix + "eu_kept", "LEFT_ALONE", prefix + "eu_audit", "REFUSED"));
            assertThat(european.detailOf(prefix + "eu_audit")).contains(eu.name(), audit.name());
            assertThat(tables).extracting(table -> table.snapshots().size()).containsExactly(1, 1, 3, 3, 3, 3);

            assertThat(coverage("covered=false"))
                    .extracting(
                            row -> row.get("subject").asString(),
                            row -> row.get("standing").asString())
                    .containsExactly(
                            tuple(prefix + "eu_audit", "TIED"),
                            tuple(prefix + "eu_kept", "EXCLUDED"),
                            tuple(prefix + "us_a", "PAUSED"));
            tables.get(5).expire(TestTable.EVERYTHING);
            tables.get(4).expire("{'olderThan': '0s', 'dryRun': true}");
            assertThat(coverage("stale=false"))
                    .extracting(row -> row.get("subject").asString())
                    .containsExactly(prefix + "a", prefix + "eu_a", prefix + "named");
        }
        assertThat(coverage("stale=true&within=1ms"))
                .hasSize(6)
                .allMatch(row -> row.get("standing").asString().equals("UNMATCHED"));
    }

    @Test
    void aScheduleInAnotherLetterCaseKeepsAWiderOneOffItsTables() {
        Stream.of("eu_a", "named", "NAMED", "us_a", "a\\b").forEach(this::churned);

        try (TestSchedule wide = TestSchedule.create(api, EXPIRY, prefix + "*", ALL_BUT_THE_LAST);
                TestSchedule eu = TestSchedule.create(api, EXPIRY, prefix + "EU_*", "");
                TestSchedule named = TestSchedule.create(api, EXPIRY, prefix + "NAMED", "")) {
            api.put(wide.path(), Map.of("exclude", List.of(prefix + "a\\b"))).ok();
            Report turn = wide.run();

            assertThat(tables).extracting(table -> table.snapshots().size()).containsExactly(3, 3, 3, 1, 3);
            assertThat(turn.total("refused")).isEqualTo(2);
            assertThat(turn.detailOf(prefix + "eu_a")).contains(eu.name(), "letter case");
            assertThat(turn.detailOf(prefix + "named")).contains(named.name(), "letter case");

            try (TestSchedule own = TestSchedule.create(api, EXPIRY, prefix + "eu_*", ALL_BUT_THE_LAST)) {
                assertThat(own.run().outcomes()).isEqualTo(Map.of(prefix + "eu_a", "DONE"));
            }
        }
    }

    @Test
    void aScanThatCouldNotJudgeAFileDoesNotCountAsCleaning() {
        TestTable table = table("doubted");
        table.newData();
        TestTable hidden = TestTable.onS3(Lake.JDBC);
        tables.add(hidden);

        try (TestSchedule rule = TestSchedule.create(api, "ICEBERG_SCAN", prefix + "*", "");
                S3Fault denied = Fixtures.s3().on(Kind.GET, hidden.location()).fail(403)) {
            hidden.append();
            Report turn = rule.run();

            assertThat(turn.outcomes()).isEqualTo(Map.of(prefix + "doubted", "REFUSED"));
            assertThat(turn.detailOf(prefix + "doubted")).contains("could not be judged", hidden.name());
            assertThat(denied.hits()).isPositive();
            assertThat(api.items("/coverage?action=ICEBERG_SCAN&stale=true"))
                    .extracting(row -> row.get("subject").asString())
                    .contains(prefix + "doubted");
        }
    }

    @Test
    void aTurnReadsNoManifestOfATableThatHasNotChangedAndIdleTurnsLeaveNoTrail() {
        TestTable idle = table("idle");
        idle.append();
        TestTable busy = table("busy");
        busy.append();
        TestTable aging = churned("aging");

        try (TestSchedule rule = TestSchedule.create(api, EXPIRY, prefix + "*", "'parameters': {'olderThan': '1h'}")) {
            for (int turn = 0; turn < 3; turn++) {
                assertThat(rule.run().total("unchanged")).isEqualTo(3);
            }
            assertThat(api.items(rule.path() + "/turns")).hasSize(1);
            assertThat(api.items("/operations?subject=" + rule.name())).hasSize(1);
            assertThat(api.items("/operations?subject=" + prefix + "idle")).isEmpty();
            assertThat(api.items(idle.path() + "/cleanups")).isEmpty();

            busy.churn();
            // To a table, a later cutoff is the same as time that has passed.
            rule.change("{'parameters': {'olderThan': '0s'}}");
            try (S3Fault ofIdle = manifestReads(idle);
                    S3Fault ofBusy = manifestReads(busy)) {
                assertThat(rule.run().outcomes())
                        .isEqualTo(Map.of(
                                prefix + "idle", "UNCHANGED", prefix + "busy", "DONE", prefix + "aging", "DONE"));
                assertThat(ofIdle.hits()).isZero();
                assertThat(ofBusy.hits()).isPositive();
            }
            assertThat(aging.snapshots()).hasSize(1);
        }
    }

    @Test
    void anExpiryPastItsCapsCommitsNothing() {
        TestTable table = churned("capped");
        Set<Location> files = table.files();

        try (TestSchedule rule = TestSchedule.create(
                api,
                EXPIRY,
                prefix + "*",
                "'parameters': {'olderThan': '0s', 'autoApply': {'maxFiles': 1, 'maxShare': 0.1, 'floorBytes': 0}}")) {
            rule.change("{'parameters': {'retainLast': 1}}");
            assertThat(rule.preview().outcomes()).containsValue("REFUSED");
            assertThat(rule.run().detailOf(prefix + "capped")).contains("'maxFiles' is 1");
            rule.change("{'parameters': {'autoApply': {'maxFiles': 100}}}");
            assertThat(rule.run().detailOf(prefix + "capped")).contains("'maxShare' is 0.1");
            assertThat(table.snapshots()).hasSize(3);
            assertThat(table.files()).isEqualTo(files);

            rule.change("{'parameters': {'autoApply': {'floorBytes': null}}}");
            assertThat(rule.run().outcomes()).containsValue("DONE");
            table.assertExact();
        }
    }

    @Test
    void scansByPatternFreeWhatTheirPreviewShowedAndKeepOneEmptyPlan() {
        TestTable tidy = table("tidy");
        Location stray = table("messy").newData();

        try (TestSchedule rule = TestSchedule.create(
                api, "ICEBERG_SCAN", prefix + "*", "'parameters': {'autoApply': {'maxFiles': 10, 'maxShare': 0.1}}")) {
            assertThat(rule.preview().total("bytes")).isEqualTo(1);
            assertThat(Storage.exists(stray)).isTrue();

            Report turn = rule.run();
            assertThat(turn.outcomes()).isEqualTo(Map.of(prefix + "tidy", "UNCHANGED", prefix + "messy", "DONE"));
            assertThat(turn.total("bytes")).isEqualTo(1);
            assertThat(Storage.exists(stray)).isFalse();
        }
        assertThat(api.items(tidy.path() + "/cleanups")).hasSize(1);
        assertThat(api.items("/cleanup/plans"))
                .noneMatch(plan -> plan.get("subject").asString().equals(prefix + "tidy"));
        assertThat(api.items("/operations?subject=" + prefix + "tidy")).isEmpty();
        assertThat(api.items("/audit?subject=" + prefix + "tidy")).isEmpty();
        assertThat(api.items("/audit?subject=" + prefix + "messy")).isNotEmpty();
    }

    @Test
    void whatCannotBeListedIsAFailureAndAMistypedPatternIsRefused() {
        Lake.catalog(Lake.REST).createNamespace(Namespace.of(fleet));
        Lake.REST_SERVER.forbidListing(fleet);
        try (TestSchedule rule = TestSchedule.create(api, EXPIRY, "rest." + fleet + ".*", "")) {
            assertThat(rule.run().outcomes()).isEqualTo(Map.of("rest." + fleet + ".*", "FAILED"));
            Lake.REST_SERVER.answerListingWith(fleet, 404);
            assertThat(rule.run().outcomes()).isEqualTo(Map.of("rest." + fleet + ".*", "FAILED"));
            rule.change("{'target': 'down.%s.*'}".formatted(fleet));
            assertThat(rule.run().outcomes()).isEqualTo(Map.of("down.*", "FAILED"));
            assertThat(api.get("/coverage").ok().get("unlisted").findValuesAsString("pattern"))
                    .contains("down.*", "rest." + fleet + ".*");

            api.put(rule.path(), "{'target': 'laek.*'}").refused(404, "UNKNOWN_CATALOG");
            assertThat(api.put(rule.path(), "{'exclude': ['sales.ledger']}").refused(400, "INVALID_REQUEST"))
                    .contains("matches nothing");
            assertThat(api.put(rule.path(), "{'target': '*.ledger', 'exclude': ['sales.ledger']}")
                            .refused(400, "INVALID_REQUEST"))
                    .contains("none of the catalogs");
        } finally {
            Lake.REST_SERVER.allowListings();
        }
    }

    @Test
    void aTableThatAnExclusionMissesByASlipIsSpared() {
        TestTable audit = churned("audit");
        churned("orders");

        try (TestSchedule rule = TestSchedule.create(
                api, EXPIRY, prefix + "*", "'exclude': ['%saudti'], %s".formatted(prefix, ALL_BUT_THE_LAST))) {
            assertThat(rule.run().outcomes()).isEqualTo(Map.of(prefix + "audit", "REFUSED", prefix + "orders", "DONE"));
            assertThat(audit.snapshots()).hasSize(3);

            rule.change("{'exclude': ['%saudti*']}".formatted(prefix));
            assertThat(rule.run().outcomes()).containsEntry(prefix + "audit", "DONE");
        }
    }

    private TestTable table(String name) {
        TestTable table = new TestTable(api, Lake.JDBC, fleet + name, Server.S3.resolve(fleet + name));
        Lake.catalog(Lake.JDBC)
                .buildTable(table.identifier(), TestTable.SCHEMA)
                .withLocation(table.location().toString())
                .create();
        tables.add(table);
        return table;
    }

    private TestTable churned(String name) {
        TestTable table = table(name);
        table.churn();
        return table;
    }

    private static S3Fault manifestReads(TestTable table) {
        return Fixtures.s3()
                .on(
                        Kind.GET,
                        file -> table.location().contains(file) && file.name().endsWith(".avro"))
                .count();
    }

    private String alertOf(TestSchedule schedule) {
        server.runChores("schedules");
        return server.alertsOf(schedule.name()).getOrDefault("SCHEDULE_FAILING", "");
    }

    private List<JsonNode> coverage(String filter) {
        return api.items("/coverage?action=" + EXPIRY + "&" + filter).stream()
                .filter(row -> row.get("subject").asString().startsWith(prefix))
                .toList();
    }
}
