package dev.custody.hdfs;

import static dev.custody.iceberg.TestTable.EVERYTHING;
import static dev.custody.iceberg.TestTable.SCHEMA;
import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.cleanup.RootFence;
import dev.custody.cleanup.fence.MarkerProtocol;
import dev.custody.iceberg.TestTable;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.parquet.Parquet;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Iceberg writes and reads its tables on a real HDFS, through its own {@code HadoopFileIO}. */
class IcebergOnHdfsIT {

    private static final String CATALOG = "on-hdfs";
    private static final JdbcCatalog WRITERS = new JdbcCatalog();

    private static OnHdfs hdfs;

    private final Api api = hdfs.server.api();
    private final TestTable table = newTable();

    @BeforeAll
    static void start() {
        hdfs = new OnHdfs(CATALOG);
        WRITERS.setConf(hdfs.cluster.configuration());
        WRITERS.initialize(CATALOG, hdfs.catalog);
    }

    @AfterAll
    static void stop() {
        WRITERS.close();
        hdfs.close();
    }

    @Test
    void anExpiredTableIsReadWholeAndTheExpiryCanBeUndone() throws IOException {
        create(table, hdfs.byNameNode(table.location()));
        DataFile replaced = append(table, hdfs.byNameNode(table.location()), 1);
        long first = load(table).currentSnapshot().snapshotId();
        append(table, table.location().toString(), 2);
        load(table).newDelete().deleteFile(replaced).commit();
        append(table, table.location().toString().replace("lake", ""), 3);

        JsonNode expiry = table.expire(EVERYTHING);

        assertThat(load(table).snapshots()).hasSize(1);
        assertThat(hdfs.exists(replaced.location())).isFalse();
        assertThat(rows(table)).containsExactlyInAnyOrder(2L, 3L);

        TestTable before = newTable();
        Table registered = WRITERS.registerTable(
                before.identifier(), table.undo(expiry).get("metadataLocation").asString());
        assertThat(TestTable.rows(IcebergGenerics.read(registered).useSnapshot(first)))
                .containsExactly(1L);
        WRITERS.dropTable(before.identifier(), false);
    }

    @Test
    void aScanTakesTheOrphanButNoFileUnderAnUnknownNameNorOneThatIsOpen() throws IOException {
        create(table, table.location().toString());
        append(table, hdfs.byNameNode(table.location()), 1);
        append(table, hdfs.byIpAddress(table.location()), 2);
        append(table, table.location().toString().replace("hdfs://lake", ""), 3);
        Location orphan = table.location().resolve("data/day=1/orphan.parquet");
        Location open = table.location().resolve("data/open.parquet");
        hdfs.cluster.client().create(new Path(orphan.toString())).close();

        try (FSDataOutputStream out = hdfs.cluster.client().create(new Path(open.toString()))) {
            out.write(1);
            out.hsync();
            age(table.location());
            assertThat(table.planned(table.clean("{}"), "UNPROVEN")).hasSize(2);
        }

        assertThat(hdfs.exists(orphan.parent().orElseThrow())).isFalse();
        assertThat(hdfs.exists(open)).isTrue();
        assertThat(rows(table)).containsExactlyInAnyOrder(1L, 2L, 3L);
    }

    @Test
    void aFileStaysThatAnotherTableHasBorrowedUnderAnUnknownName() throws IOException {
        create(table, table.location().toString());
        DataFile lent = append(table, table.location().toString(), 1);
        DataFile spent = append(table, table.location().toString(), 2);
        TestTable borrower = newTable();
        create(borrower, borrower.location().toString());
        load(borrower)
                .newAppend()
                .appendFile(TestTable.data(hdfs.byIpAddress(lent.location())))
                .commit();
        load(table).newDelete().deleteFile(lent).deleteFile(spent).commit();
        append(table, table.location().toString(), 3);

        JsonNode expiry = table.expire(EVERYTHING);
        age(table.location());
        table.clean("{}");

        assertThat(table.planned(expiry, "UNPROVEN")).containsExactly(Location.parse(lent.location()));
        assertThat(hdfs.exists(lent.location())).isTrue();
        assertThat(hdfs.exists(spent.location())).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ip", "viewfs://all", ""})
    void whatASinkStagedUnderAnUnknownNameStays(String name) throws IOException {
        create(table, table.location().toString());
        load(table)
                .updateProperties()
                .set("flink.manifests.location", hdfs.by(name, table.location()) + "/metadata")
                .commit();
        Location staged = write("data/staged.parquet");
        Location orphan = write("data/orphan.parquet");
        stage(hdfs.by(name, staged));
        age(table.location());

        assertThat(table.planned(table.scan("{'flinkIdleFor': '30d'}"), "ORPHAN"))
                .containsExactly(orphan);
    }

    @Test
    void aTableOutsideTheCatalogsKeepsWhatItKnowsByAnUnknownName() throws IOException {
        create(table, table.location().toString());
        TestTable outsider = newTable();
        String inside = hdfs.byIpAddress(table.location()) + "/inner";
        create(outsider, inside);
        append(outsider, inside, 1);
        WRITERS.dropTable(outsider.identifier(), false);
        Location orphan = write("data/orphan.parquet");
        age(table.location());

        assertThat(table.planned(table.scan("{}"), "ORPHAN")).containsExactly(orphan);
    }

    @Test
    void aFileThatIsListedUnderTwoNamesIsAnOrphanUnderNeither() throws IOException {
        String name = Fixtures.unique("t");
        TestTable listedTwice = new TestTable(api, CATALOG, name, hdfs.twice.resolve(name));
        String byAddress = hdfs.byIpAddress(listedTwice.location());
        create(listedTwice, listedTwice.location().toString());
        load(listedTwice)
                .updateProperties()
                .set("write.data.path", byAddress + "/data")
                .commit();
        append(listedTwice, byAddress, 1);
        age(listedTwice.location());

        JsonNode scan = listedTwice.scan("{'includeWritePaths': true}");

        assertThat(listedTwice.planned(scan, "ORPHAN")).isEmpty();
        assertThat(listedTwice.planned(scan, "UNPROVEN"))
                .containsExactly(listedTwice.location().resolve("data/1.parquet"));
    }

    @Test
    void theTrashGivesBackWhatATableOrASinkComesToNeedUnderAnUnknownName() throws IOException {
        create(table, table.location().toString());
        Location committed = write("data/committed.parquet");
        Location staged = write("data/staged.parquet");
        Location orphan = write("data/orphan.parquet");
        age(table.location());
        JsonNode scan = table.clean("{}");
        assertThat(table.planned(scan, "ORPHAN")).containsExactlyInAnyOrder(committed, staged, orphan);
        load(table)
                .newAppend()
                .appendFile(TestTable.data(hdfs.byIpAddress(committed)))
                .commit();
        stage(hdfs.byIpAddress(staged));

        table.purge(scan);

        assertThat(hdfs.filesIn(table.location())).contains(committed, staged).doesNotContain(orphan);
    }

    @Test
    void aScanHealsAFileThatItsTableKnowsByAnUnknownName() throws IOException {
        create(table, table.location().toString());
        Location late = write("data/late.parquet");
        age(table.location());
        assertThat(table.planned(table.clean("{}"), "ORPHAN")).containsExactly(late);
        load(table)
                .newAppend()
                .appendFile(TestTable.data(hdfs.by("viewfs://all", late)))
                .commit();

        assertThat(table.planned(table.scan("{}"), "UNPROVEN")).containsExactly(late);
    }

    @Test
    void aForeignMarkerFreezesTheRootUntilItIsReconciled() throws IOException {
        create(table, table.location().toString());
        DataFile dropped = append(table, table.location().toString(), 1);
        load(table).newDelete().deleteFile(dropped).commit();
        append(table, table.location().toString(), 2);
        await("the marker").until(() -> hdfs.exists(hdfs.root + "/_custody/fence.json"));
        MarkerProtocol fence = hdfs.server
                .bean(RootFence.class)
                .markerOf(hdfs.server.bean(Roots.class).named("hdfs").orElseThrow());
        // A renewal that is under way would write over it.
        synchronized (fence) {
            try (OutputStream marker = hdfs.cluster.client().create(new Path(hdfs.root + "/_custody/fence.json"))) {
                marker.write('?');
            }
        }

        assertThat(fence.check()).isPresent();
        api.post(table.path() + "/expirations", EVERYTHING).refused(409, "ROOT_FROZEN");

        api.result(api.post("/roots/hdfs/reconcile").ok());
        table.expire(EVERYTHING);
        assertThat(hdfs.exists(dropped.location())).isFalse();
    }

    private TestTable newTable() {
        String name = Fixtures.unique("t");
        return new TestTable(api, CATALOG, name, hdfs.root.resolve(name));
    }

    private Location write(String path) throws IOException {
        return hdfs.write(table.location().resolve(path), new byte[1]);
    }

    /** As a Flink sink does for a checkpoint that it has yet to commit. */
    private void stage(String file) throws IOException {
        OutputFile manifest =
                load(table).io().newOutputFile(table.location() + "/metadata/job-sink-00000-0-8-00001.avro");
        try (ManifestWriter<DataFile> writer = ManifestFiles.write(2, PartitionSpec.unpartitioned(), manifest, 0L)) {
            writer.add(TestTable.data(file));
        }
    }

    private static void create(TestTable table, String location) {
        WRITERS.buildTable(table.identifier(), SCHEMA).withLocation(location).create();
    }

    private static Table load(TestTable table) {
        return WRITERS.loadTable(table.identifier());
    }

    private static DataFile append(TestTable table, String directory, long row) throws IOException {
        Table iceberg = load(table);
        DataWriter<Record> writer = Parquet.writeData(
                        iceberg.io().newOutputFile(directory + "/data/" + row + ".parquet"))
                .forTable(iceberg)
                .createWriterFunc(GenericParquetWriter::create)
                .build();
        try (writer) {
            writer.write(GenericRecord.create(SCHEMA).copy("id", row));
        }
        iceberg.newAppend().appendFile(writer.toDataFile()).commit();
        return writer.toDataFile();
    }

    private static List<Long> rows(TestTable table) throws IOException {
        return TestTable.rows(IcebergGenerics.read(load(table)));
    }

    private static void age(Location directory) throws IOException {
        for (Location file : hdfs.filesIn(directory)) {
            hdfs.cluster.client().setTimes(new Path(file.toString()), TestTable.LAST_WEEK.toEpochMilli(), -1);
        }
    }
}
