package dev.custody.iceberg.warehouse;

import static dev.custody.iceberg.TestTable.LAST_WEEK;
import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.custody.iceberg.Lake;
import dev.custody.iceberg.RestCatalogServer;
import dev.custody.iceberg.TestTable;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.TestDatabase;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** On a server of its own, since a catalog that never answers would keep every directory. */
class WarehouseScanTest {
    private static final String JDBC = "house";
    private static final String REST = "annex";
    private static final Location BUCKET = Fixtures.s3().newBucket();
    private static final Location DISK = Location.of(Fixtures.directory());
    private static final Map<String, String> PROPERTIES = Lake.addCatalog(JDBC);

    private static RestCatalogServer rest;
    private static Server server;
    private static Api api;

    private Location warehouse = BUCKET.resolve(Fixtures.unique("warehouse"));

    @BeforeAll
    static void start() {
        Lake.addCatalog(REST);
        rest = new RestCatalogServer(Lake.catalog(REST));
        server = Server.start(List.of(
                TestDatabase.create().settings(),
                Fixtures.root("bucket", BUCKET, true),
                Fixtures.root("disk", DISK, true),
                Lake.settingsOf(JDBC, PROPERTIES),
                Lake.settingsOf(REST, Map.of("type", "rest", "uri", rest.uri().toString(), "warehouse", "a-name"))));
        api = server.api();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void aDroppedTableGoesOnceVouchedForAndComesBackWithAnUndo() {
        warehouse = DISK.resolve(Fixtures.unique("warehouse"));
        TestTable live = table(JDBC, "live");
        TestTable gone = table(JDBC, "eu/gone");
        gone.scan("{}");
        gone.drop();
        TestTable unvouched = dropped("eu/gone_too");
        Location loose = warehouse.resolve("exports/report.csv");
        Lake.IO.put(loose, new byte[1], LAST_WEEK);
        Set<Location> files = gone.files();
        Set<Location> all = Lake.IO.list(warehouse);

        JsonNode first = scan();
        assertThat(live.planned(first, "ORPHAN")).isEmpty();
        assertThat(live.planned(first, "UNPROVEN"))
                .containsExactlyInAnyOrderElementsOf(Sets.union(files, unvouched.files()));
        assertThat(found(first, gone).get("state").asString()).isEqualTo("UNVOUCHED");
        assertThat(found(first, gone).get("lastKnownAs").asString()).isEqualTo("house.db." + gone.name());

        JsonNode vouched = scan(gone);
        api.result(gone.startApply(vouched));
        assertThat(Lake.IO.list(warehouse)).isEqualTo(Sets.difference(all, files));
        assertThat(gone.location().toPath()).doesNotExist();

        gone.undo(vouched);
        assertThat(Lake.IO.list(warehouse)).isEqualTo(all);
        assertThat(found(scan(gone), gone).get("state").asString()).isEqualTo("KEPT");

        gone.ask("release", vouched);
        JsonNode again = scan(gone);
        api.result(gone.startApply(again));
        assertThat(gone.purge(again).get("purged").asInt()).isEqualTo(files.size());
    }

    @Test
    void noVouchTakesADirectoryThatSomethingMayUse() {
        Map<TestTable, String> reasons = new HashMap<>();
        TestTable renamed = table(JDBC, "renamed");
        Lake.catalog(JDBC).renameTable(renamed.identifier(), TableIdentifier.of("db", "new.name"));
        reasons.put(renamed, "house.db.new~2Ename is at");
        reasons.put(table(REST, "in-another-catalog"), "annex.db.");
        TestTable lender = dropped("lender");
        table(REST, "borrower").append(lender.newData());
        reasons.put(lender, "has or had files in");
        TestTable writePath = dropped("write-path");
        table(JDBC, "writer").set("write.data.path", writePath.location() + "/data/theirs");
        reasons.put(writePath, "/data/theirs");
        TestTable reused = dropped("being-created");
        Lake.IO.put(reused.location().resolve("data/staged.parquet"), new byte[1], Instant.now());
        reasons.put(reused, "younger than 'minAge'");
        reasons.put(viewIn(JDBC, "jdbc-view"), "house.db.jdbc-view is at");
        reasons.put(viewIn(REST, "rest-view"), "metadata of a view");
        TestTable misnamed = table(JDBC, "under-another-catalog-name");
        registerUnder("spark_catalog", misnamed);
        reasons.put(misnamed, "spark_catalog.db.");
        TestTable outer = dropped("outer");
        dropped("outer/inner");
        reasons.put(outer, "outer/inner");
        TestTable claimed = dropped("claimed");
        api.put("/pipelines/in-a-dropped-table", Map.of("location", claimed.location() + "/state"))
                .ok();
        reasons.put(claimed, "pipeline in-a-dropped-table");
        Map.of(
                        "_delta_log/0.json",
                        "other than Iceberg",
                        "chk-1/_metadata",
                        "other than Iceberg",
                        "metadata/version-hint.text",
                        "without a catalog")
                .forEach((file, reason) -> {
                    TestTable table = dropped(Fixtures.unique("shared"));
                    table.write(file);
                    reasons.put(table, reason);
                });
        TestTable noGc = TestTable.create(api, JDBC, warehouse.resolve("no-gc"), Map.of("gc.enabled", "false"));
        noGc.drop();
        noGc.age();
        reasons.put(noGc, "gc.enabled=false");
        reasons.put(copyOf(renamed), "is a copy");
        reasons.put(new TestTable(api, JDBC, "none", warehouse.resolve("mistyped")), "no dropped table");
        TestTable plain = dropped("plain");

        JsonNode scan =
                scan(Stream.concat(reasons.keySet().stream(), Stream.of(plain)).toArray(TestTable[]::new));

        reasons.forEach(
                (table, reason) -> assertThat(found(scan, table).get("reason").asString())
                        .as("%s", table.location())
                        .contains(reason));
        assertThat(plain.planned(scan, "ORPHAN")).containsExactlyInAnyOrderElementsOf(plain.files());
    }

    @Test
    void theApplySparesADirectoryThatWasTakenOrWrittenToSinceTheVouch() {
        TestTable registered = table(JDBC, "registered");
        String metadata = registered.metadata().metadataFileLocation();
        registered.drop();
        TestTable movedInto = dropped("moved-into");
        TestTable rewritten = dropped("rewritten");
        TestTable claimed = dropped("claimed");
        TestTable gone = dropped("gone");
        JsonNode scan = scan(registered, movedInto, rewritten, claimed, gone);

        registered.register(REST, metadata);
        movedInto.newData();
        Lake.IO.put(rewritten.files().iterator().next(), new byte[1], Instant.now());
        api.put("/pipelines/after-the-vouch", Map.of("location", claimed.location() + "/state"))
                .ok();
        Set<Location> staying = Set.copyOf(Sets.difference(Lake.IO.list(warehouse), gone.files()));
        api.result(gone.startApply(scan));

        assertThat(Lake.IO.list(warehouse)).isEqualTo(staying);
    }

    @Test
    void whatNoCatalogShowsHoldsBackTheScanTheApplyAndThePurge() {
        TestTable gone = dropped("gone");
        JsonNode scan = scan(gone);
        rest.forbidListing("db");
        try {
            assertThat(found(scan(gone), gone).get("reason").asString()).contains("forbids Custody to list");
            gone.failure(gone.startApply(scan), "NEIGHBOUR_UNREADABLE");
        } finally {
            rest.allowListings();
        }
        api.result(gone.startApply(scan));

        Lake.postponeHealing(server);
        TestTable unloadable = table(REST, "unloadable");
        rest.answerLoadsWith(unloadable.name(), 403);
        try {
            assertThat(found(scan(unloadable), unloadable).get("reason").asString())
                    .contains("does not say where");
            gone.failure(gone.ask("purge", scan).expect(202), "PURGE_UNCHECKED");
        } finally {
            unloadable.drop();
        }
        assertThat(gone.purge(scan).get("purged").asInt()).isPositive();
    }

    @Test
    void aTableThatIsRegisteredAsItsFilesGoGetsThemBack() {
        TestTable table = table(JDBC, "back");
        String metadata = table.metadata().metadataFileLocation();
        Set<Location> files = table.files();
        table.drop();
        api.result(table.startApply(scan(table)));
        assertThat(table.files()).isEmpty();

        // What a registration leaves that read the metadata just before it went.
        new TestDatabase(PROPERTIES.get("uri").replaceAll(".*/", ""))
                .jdbc()
                .sql("insert into iceberg_tables values (?, 'db', ?, ?, null, 'TABLE')")
                .params(JDBC, table.name(), metadata)
                .update();

        await("the table's files to come back").until(table::files, files::equals);
        table.assertExact();
    }

    @Test
    void onlyAPersonCanVouchAndOnlyInTheWarehouse() {
        String scans = "/iceberg/catalogs/" + JDBC + "/scans";
        assertThat(api.post("/iceberg/catalogs/" + REST + "/scans").expect(400).toString())
                .contains("'location' is required");
        api.post(scans).refused(409, "LOCATION_NOT_ALLOWED");
        assertThat(api.post(scans, "{'location': '%s', 'droppedTables': ['%1$s-2/t']}".formatted(warehouse))
                        .expect(400)
                        .toString())
                .contains("is not in");
        assertThat(api.post(
                                scans,
                                "{'location': '%s', 'autoApply': {'maxFiles': 1, 'maxShare': 1}}".formatted(warehouse))
                        .expect(400)
                        .toString())
                .contains("autoApply");
        assertThat(api.put("/schedules/vouching", "{'action': 'WAREHOUSE_SCAN', 'target': 'house', 'interval': '1h'}")
                        .expect(400)
                        .toString())
                .contains("WAREHOUSE_SCAN");
    }

    private TestTable table(String catalog, String path) {
        TestTable table = TestTable.create(api, catalog, warehouse.resolve(path), Map.of());
        table.append();
        table.age();
        return table;
    }

    private TestTable dropped(String path) {
        TestTable table = table(JDBC, path);
        table.drop();
        return table;
    }

    /** A view in a dropped table's directory, whose metadata is not the newest there. */
    private TestTable viewIn(String catalog, String name) {
        TestTable table = dropped(name);
        Set<Location> before = table.files();
        Lake.catalog(catalog)
                .buildView(TableIdentifier.of("db", name))
                .withSchema(TestTable.SCHEMA)
                .withDefaultNamespace(Namespace.of("db"))
                .withQuery("spark", "select 1")
                .withLocation(table.location().toString())
                .create();
        Sets.difference(table.files(), before)
                .forEach(file -> Lake.IO.put(file, Lake.IO.read(file), LAST_WEEK.minusSeconds(60)));
        return table;
    }

    private static void registerUnder(String catalogName, TestTable table) {
        try (JdbcCatalog other = new JdbcCatalog(unused -> Lake.IO, null, true)) {
            other.initialize(catalogName, PROPERTIES);
            other.registerTable(table.identifier(), table.metadata().metadataFileLocation());
        }
        table.drop();
    }

    private TestTable copyOf(TestTable table) {
        Location copy = warehouse.resolve("copy");
        table.files()
                .forEach(file ->
                        Lake.IO.put(copy.resolve(table.location().relativize(file)), Lake.IO.read(file), LAST_WEEK));
        return new TestTable(api, JDBC, "copy", copy);
    }

    private JsonNode scan(TestTable... vouched) {
        List<String> directories =
                Stream.of(vouched).map(table -> table.location() + "/").toList();
        return api.result(api.post(
                        "/iceberg/catalogs/" + JDBC + "/scans",
                        Map.of("location", warehouse.toString(), "droppedTables", directories))
                .expect(202));
    }

    private static JsonNode found(JsonNode scan, TestTable table) {
        return table.plan(scan)
                .at("/details/directories")
                .valueStream()
                .filter(directory -> directory
                        .get("location")
                        .asString()
                        .equals(table.location().toString()))
                .findFirst()
                .orElseThrow();
    }
}
