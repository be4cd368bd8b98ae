package dev.custody.iceberg.aws;

import static dev.custody.iceberg.TestTable.EVERYTHING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.iceberg.Lake;
import dev.custody.iceberg.RestCatalogServer;
import dev.custody.iceberg.TestTable;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.TestDatabase;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

@Tag("slow")
@ExtendWith(OutputCaptureExtension.class)
class GlueTest {
    private static final Location ROOT = Fixtures.s3().newBucket();
    private static final String HIVE_TABLE = """
            {'DatabaseName': 'db', 'TableInput': {'Name': '%s', 'TableType': 'EXTERNAL_TABLE',
             'PartitionKeys': [{'Name': 'day', 'Type': 'string'}], 'StorageDescriptor': {'Location': '%s'}}}""";

    private static Moto moto;
    private static GlueDataCatalog writers;
    private static Server server;
    private static Api api;

    @BeforeAll
    static void start() throws IOException {
        moto = new Moto();
        List.of("db", "other", "third")
                .forEach(name -> moto.glue("CreateDatabase", "{'DatabaseInput': {'Name': '%s'}}", name));
        moto.glue(
                "CreateTable", "{'DatabaseName': 'db', 'TableInput': {'Name': 'a_view', 'TableType': 'VIRTUAL_VIEW'}}");
        moto.glue("CreateTable", HIVE_TABLE, "a_hive_table", "hdfs://elsewhere/t");
        writers = new GlueDataCatalog(Moto.properties(moto.uri.toString(), ROOT), Lake.IO);
        server = Server.start(List.of(
                TestDatabase.create().settings(),
                Fixtures.root("lake", ROOT, true),
                Lake.settingsOf("glue", moto.catalog(ROOT))));
        api = server.api();
    }

    @AfterAll
    static void stop() {
        if (server != null) {
            server.close();
            writers.close();
        }
        if (moto != null) {
            moto.close();
        }
    }

    @Test
    void anExpiryChangesOnlyTheMetadataPathAndSparesWhatAnotherTableHas() {
        TestTable table = create("db");
        Location lent = churn(table);
        Location dropped = churn(table);
        TestTable borrower = create("third");
        append("third", borrower, lent);
        String before = entry(table).at("/Parameters/metadata_location").asString();

        JsonNode expiry = table.expire(EVERYTHING);

        assertThat(table.planned(expiry, "NEEDED")).containsExactly(lent);
        assertThat(table.files()).contains(lent).doesNotContain(dropped);
        assertThat(load("db", table).snapshots()).hasSize(1);
        JsonNode entry = entry(table);
        assertThat(entry.at("/Parameters/previous_metadata_location").asString())
                .isEqualTo(before);
        assertThat(entry.toString()).contains("Sold goods", "cost-centre", "\"ada\"", "bigint");
        assertThat(api.get("/iceberg/catalogs").text()).contains("GLUE");
        assertThat(api.get("/iceberg/catalogs/glue/tables").text())
                .contains("db." + table.name(), "third." + borrower.name())
                .doesNotContain("a_view", "a_hive_table");
        List.of("db.a_view", "db.a_hive_table", "db.none", "none.t", "db.inner.t", "t")
                .forEach(
                        name -> api.get("/iceberg/catalogs/glue/tables/" + name).refused(404, "UNKNOWN_TABLE"));
    }

    @Test
    void aCommitThatArrivesJustBeforeOursIsNotOverwritten() {
        TestTable table = create("db");
        Location addedAgain = churn(table);
        moto.nextCommit.put(table.name(), commit -> {
            append("db", table, addedAgain);
            commit.run();
            return RestCatalogServer.AS_IT_WAS;
        });

        table.expire(EVERYTHING);

        assertThat(moto.nextCommit).isEmpty();
        assertThat(load("db", table).snapshots()).hasSize(1);
        assertThat(load("db", table).currentSnapshot().summary()).containsEntry("total-data-files", "1");
        assertThat(table.files()).contains(addedAgain);
    }

    /** The SDK sends the commit again after a 500, and is told of a conflict with itself. After a 418 it gives up. */
    @ParameterizedTest
    @ValueSource(ints = {500, 418})
    void aCommitWhoseAnswerIsLostIsFinished(int status) {
        TestTable table = create("db");
        Location dropped = churn(table);
        moto.nextCommit.put(table.name(), commit -> {
            commit.run();
            return status;
        });

        api.outcome(table.startExpiry(EVERYTHING));
        table.awaitNoNotes();

        assertThat(load("db", table).snapshots()).hasSize(1);
        assertThat(table.files()).doesNotContain(dropped);
    }

    @Test
    void aCommitThatNeverHappenedDeletesNothing() {
        TestTable table = create("db");
        Location kept = churn(table);
        moto.nextCommit.put(table.name(), commit -> {
            load("db", table)
                    .manageSnapshots()
                    .createTag("audit", load("db", table).history().get(0).snapshotId())
                    .commit();
            return 418;
        });

        api.outcome(table.startExpiry(EVERYTHING));

        assertThat(load("db", table).refs()).containsKey("audit");
        assertThat(table.files()).contains(kept);
    }

    @Test
    void aDatabaseThatIsDeniedStillProtectsWhatItsTablesHad(CapturedOutput output) {
        TestTable table = create("db");
        Location lent = churn(table);
        Lake.postponeHealing(server);
        TestTable borrower = create("other");
        append("other", borrower, lent);
        table.scan("{}");
        moto.denied.add("other");
        try {
            table.expire(EVERYTHING);

            assertThat(table.files()).contains(lent);
            assertThat(api.get("/iceberg/catalogs/glue/tables/other." + borrower.name())
                            .refused(409, "CATALOG_FORBIDS"))
                    .contains("Not allowed with ***");
            assertThat(output.getAll()).doesNotContain(Moto.SECRET);
        } finally {
            moto.denied.clear();
        }
    }

    @Test
    void theDataOfATableInAnotherFormatIsNoOrphan() {
        TestTable table = create("db");
        Location hives = table.write("export/part-0");
        Location stray = table.newData();
        moto.glue("CreateTable", HIVE_TABLE, "export", table.location() + "/export/");
        TestTable dropped = create("db");
        dropped.write("data/day=1/part-0");
        moto.glue("DeleteTable", "{'DatabaseName': 'db', 'Name': '%s'}", dropped.name());
        moto.glue(
                "CreatePartition",
                "{'DatabaseName': 'db', 'TableName': 'export', 'PartitionInput': {'Values': ['1'], 'StorageDescriptor': {'Location': '%s/data/day=1'}}}",
                dropped.location());
        dropped.age();

        table.clean("{}");
        JsonNode scan = api.result(
                api.post("/iceberg/catalogs/glue/scans", "{'droppedTables': ['%s']}".formatted(dropped.location()))
                        .expect(202));

        assertThat(table.files()).contains(hives).doesNotContain(stray);
        assertThat(table.planned(scan, "ORPHAN")).isEmpty();
        assertThat(table.plan(scan).at("/details/directories/0/reason").asString())
                .contains("glue.db.export");
    }

    @Test
    void aTableOfS3TablesIsRefusedByNameAndStopsNoOther() {
        moto.glue(
                "CreateTable",
                "{'DatabaseName': 'db', 'TableInput': {'Name': 'managed', 'Parameters': {'table_type': 'ICEBERG', 'metadata_location': 's3://63a8-x1--table-s3/metadata/00001.metadata.json'}}}");
        TestTable table = create("db");
        Location dropped = churn(table);

        assertThat(api.post("/iceberg/catalogs/glue/tables/db.managed/expirations")
                        .refused(409, "UNSUPPORTED_CATALOG"))
                .contains("S3 Tables");
        table.expire(EVERYTHING);
        assertThat(table.files()).doesNotContain(dropped);
    }

    private static TestTable create(String database) {
        String name = Fixtures.unique("t");
        Location location = ROOT.resolve(database + ".db/" + name);
        String file = location + "/metadata/00000-first.metadata.json";
        TableMetadataParser.overwrite(
                TableMetadata.newTableMetadata(
                        TestTable.SCHEMA, PartitionSpec.unpartitioned(), location.toString(), Map.of()),
                Lake.IO.newOutputFile(file));
        moto.glue("CreateTable", """
                {'DatabaseName': '%s', 'TableInput': {'Name': '%s', 'Description': 'Sold goods', 'Owner': 'ada',
                 'StorageDescriptor': {'Location': '%s', 'Columns': [{'Name': 'id', 'Type': 'bigint'}]},
                 'Parameters': {'table_type': 'ICEBERG', 'metadata_location': '%s', 'cost-centre': '7'}}}""", database, name, location, file);
        return new TestTable(api, "glue", name, location);
    }

    private static JsonNode entry(TestTable table) {
        return moto.glue("GetTable", "{'DatabaseName': 'db', 'Name': '%s'}", table.name())
                .get("Table");
    }

    private static Table load(String database, TestTable table) {
        return new BaseTable(writers.load(TableIdentifier.of(database, table.name())), table.name());
    }

    private static void append(String database, TestTable table, Location file) {
        load(database, table).newAppend().appendFile(TestTable.data(file)).commit();
    }

    /** Returns a file that only an old snapshot has. */
    private static Location churn(TestTable table) {
        Location file = table.newData();
        append("db", table, file);
        load("db", table).newDelete().deleteFile(file.toString()).commit();
        return file;
    }
}
