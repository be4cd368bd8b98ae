package dev.custody.iceberg.neighbour;

import static dev.custody.iceberg.TestTable.EVERYTHING;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.custody.iceberg.Lake;
import dev.custody.iceberg.TestTable;
import dev.custody.iceberg.protection.FlinkStagingTest;
import dev.custody.storage.Location;
import dev.custody.testkit.s3.S3Fault;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Tables that have files in each other's directories. */
class NeighboursTest {

    private final TestTable table = TestTable.onS3(Lake.JDBC);

    @ParameterizedTest
    @ValueSource(strings = {Lake.JDBC, Lake.REST})
    void aBorrowedFileStaysUntilItsBorrowerLetsGo(String catalog) {
        Location lent = table.churn();
        Location dropped = table.churn();
        TestTable borrower = TestTable.onS3(catalog);
        borrower.append(lent.toString().replace("s3://", "s3a://"));

        JsonNode expiry = table.expire(EVERYTHING);

        assertThat(table.planned(expiry, "NEEDED")).containsExactly(lent);
        assertThat(table.files()).contains(lent).doesNotContain(dropped);
        assertThat(table.planned(table.scan("{}"), "ORPHAN")).isEmpty();
        borrower.drop();
        assertThat(table.planned(table.scan("{}"), "ORPHAN")).containsExactly(lent);
    }

    @Test
    void aFileThatIsBorrowedAfterTheScanIsSpared() {
        Location adopted = table.newData();
        Location stray = table.newData();
        JsonNode scan = table.scan("{}");
        TestTable.onS3(Lake.REST).append(adopted);

        table.api().result(table.startApply(scan));

        assertThat(table.files()).contains(adopted).doesNotContain(stray);
    }

    @ParameterizedTest
    @ValueSource(strings = {Lake.JDBC, Lake.REST})
    void anExpiryReadsOfOtherTablesOnlyWhatIsNew(String catalog) {
        TestTable idle = TestTable.onS3(Lake.JDBC);
        TestTable busy = TestTable.onS3(catalog);
        TestTable borrower = TestTable.onS3(catalog);
        List.of(idle, busy, borrower).forEach(TestTable::churn);
        Location lent = table.churn();
        borrower.append(lent);
        table.expire(EVERYTHING);
        Lake.postponeHealing();
        busy.append();
        table.churn();

        try (S3Fault ofIdle = reads(idle);
                S3Fault ofBusy = reads(busy);
                S3Fault ofBorrower = reads(borrower)) {
            assertThat(table.expire(EVERYTHING).get("deleted").asInt()).isPositive();

            assertThat(ofIdle.hits() + ofBorrower.hits()).isZero();
            assertThat(ofBusy.hits())
                    .as("the new metadata file, list and manifest")
                    .isEqualTo(3);
        }
    }

    @Test
    void tablesThatShareADataPathAreExpiredAndScanned() {
        Location data = Server.S3.resolve(Fixtures.unique("data"));
        TestTable other = TestTable.onS3(Lake.REST);
        List<Location> live = new ArrayList<>();
        for (TestTable each : List.of(table, other)) {
            each.set(TableProperties.WRITE_DATA_LOCATION, data.toString());
            Location dropped = old(data.resolve(each.name() + "-dropped.parquet"));
            each.append(dropped);
            each.delete(dropped);
            live.add(old(data.resolve(each.name() + "-live.parquet")));
            each.append(Iterables.getLast(live));
        }

        table.expire(EVERYTHING);
        other.expire(EVERYTHING);
        assertThat(Lake.IO.list(data)).containsExactlyInAnyOrderElementsOf(live);

        Location stray = old(data.resolve("stray.parquet"));
        Location staged = old(data.resolve("staged.parquet"));
        FlinkStagingTest.stage(other, "metadata", 1, staged);
        assertThat(table.planned(table.scan("{}"), "ORPHAN")).isEmpty();
        assertThat(table.planned(table.scan("{'includeWritePaths': true}"), "ORPHAN"))
                .containsExactly(stray);
        assertThat(table.api()
                        .get("/files?location=" + live.get(1))
                        .ok()
                        .get("why")
                        .asString())
                .contains(other.name());
    }

    @Test
    void aTableInsideAnothersLocationKeepsItsOwnDirectory() {
        TestTable nested = TestTable.at(Lake.REST, table.location().resolve("nested"), Map.of());
        nested.append();
        Location theirs = nested.newData();
        Location ours = table.newData();
        table.age();

        assertThat(table.planned(table.scan("{}"), "ORPHAN")).containsExactly(ours);
        assertThat(nested.planned(nested.scan("{}"), "ORPHAN")).containsExactly(theirs);
    }

    @Test
    void aDroppedTableAtTheSameLocationHoldsBackOnlyWhatItReaches() {
        table.set(TableProperties.METADATA_COMPRESSION, "gzip");
        table.churn();
        Set<Location> left = table.files();
        table.expire("{}");
        table.drop();
        Lake.catalog(Lake.JDBC)
                .buildTable(table.identifier(), TestTable.SCHEMA)
                .withLocation(table.location().toString())
                .create();
        table.append();
        Location stray = table.newData();
        table.age();

        JsonNode scan = table.scan("{}");
        table.api().result(table.startApply(scan));

        assertThat(table.planned(scan, "UNPROVEN")).containsExactlyInAnyOrderElementsOf(left);
        assertThat(table.files()).containsAll(left).doesNotContain(stray);
    }

    @Test
    void aTableWithTruncatedMetadataHoldsBackNothingOfAStranger() {
        TestTable broken = TestTable.onS3(Lake.JDBC);
        broken.append();
        truncate(Location.parse(broken.metadata().metadataFileLocation()));
        Location dropped = table.churn();
        Location stray = table.newData();

        assertThat(table.planned(table.scan("{}"), "ORPHAN")).containsExactly(stray);
        table.expire(EVERYTHING);

        assertThat(table.files()).doesNotContain(dropped);
        assertThat(table.api().post(broken.path() + "/scans").refused(409, "METADATA_DAMAGED"))
                .contains(broken.location().toString());
        broken.drop();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDamagedBorrowerHoldsBackTheDirectoryThatItBorrowsFromUntilItIsMended(boolean metadata) {
        Location lent = table.churn();
        Location dropped = table.churn();
        TestTable borrower = TestTable.onS3(Lake.JDBC);
        Lake.postponeHealing();
        borrower.append(lent);
        Location damaged = Location.parse(
                metadata
                        ? borrower.metadata().metadataFileLocation()
                        : borrower.iceberg().currentSnapshot().manifestListLocation());
        byte[] whole = truncate(damaged);

        JsonNode expiry = table.expire(EVERYTHING);

        assertThat(table.planned(expiry, "UNPROVEN")).containsExactlyInAnyOrder(lent, dropped);
        assertThat(expiry.get("deleted").asInt()).as("lists and manifests").isPositive();
        assertThat(expiry.get("waitingFor").asString()).contains(borrower.name(), damaged.toString());
        Fixtures.s3().put(damaged, whole);
        table.awaitNoNotes();
        assertThat(table.files()).contains(lent).doesNotContain(dropped);
    }

    @Test
    void whileStorageHidesANeighbourNothingIsDeleted() {
        Location lent = table.churn();
        TestTable borrower = TestTable.onS3(Lake.JDBC);
        try (S3Fault denied = Fixtures.s3().on(Kind.GET, borrower.location()).fail(403)) {
            borrower.append(lent);
            assertThat(table.expire(EVERYTHING).get("deleted").asInt()).isZero();
        }

        table.awaitNoNotes();
        assertThat(table.files())
                .contains(lent)
                .filteredOn(file -> file.name().startsWith("snap-"))
                .hasSize(1);
    }

    @Test
    void aRestTableThatNoLongerLoadsHoldsBackWhatItWasLastSeenWith() {
        Location lent = table.newData();
        TestTable borrower = TestTable.onS3(Lake.REST);
        borrower.append(lent);
        table.scan("{}");
        Location stray = table.write("elsewhere/stray.parquet");
        Lake.REST_SERVER.answerLoadsWith(borrower.name(), 400);

        assertThat(table.planned(table.scan("{}"), "ORPHAN")).containsExactly(stray);
        borrower.drop();
    }

    @Test
    void aRestTableThatHasNeverLoadedIsLookedForInItsNamespacesLocation() {
        Location home = Server.S3.resolve(Fixtures.unique("namespace"));
        TableIdentifier borrower = TableIdentifier.of(Fixtures.unique("ns"), Fixtures.unique("t"));
        Lake.catalog(Lake.REST).createNamespace(borrower.namespace(), Map.of("location", home.toString()));
        Location lent = table.newData();
        Location stray = table.write("elsewhere/stray.parquet");
        Lake.REST_SERVER.answerLoadsWith(borrower.name(), 400);
        borrow(lent, borrower, home.resolve(borrower.name()));

        assertThat(table.planned(table.scan("{}"), "ORPHAN")).containsExactly(stray);
        Lake.catalog(Lake.REST).dropTable(borrower, false);
    }

    @Test
    void aBorrowerIsNotForgottenWhenItsNamespaceIsClosedToCustody() {
        TableIdentifier borrower = TableIdentifier.of(Fixtures.unique("ns"), Fixtures.unique("t"));
        Location lent = table.newData();
        Location stray = table.newData();
        borrow(lent, borrower, Server.S3.resolve(borrower.name()));
        table.scan("{}");

        Lake.REST_SERVER.forbidListing(borrower.namespace().toString());
        try {
            assertThat(table.planned(table.scan("{}"), "ORPHAN")).containsExactly(stray);
        } finally {
            Lake.REST_SERVER.allowListings();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDamagedTableHoldsBackOfASharedDataPathOnlyWhatItBorrows(boolean metadata) {
        Location data = Server.S3.resolve(Fixtures.unique("data"));
        TestTable borrower = TestTable.onS3(Lake.JDBC);
        List.of(table, borrower).forEach(each -> each.set(TableProperties.WRITE_DATA_LOCATION, data.toString()));
        Location lent = old(data.resolve("lent.parquet"));
        for (Location file : List.of(lent, old(data.resolve("dropped.parquet")))) {
            table.append(file);
            table.delete(file);
        }
        Lake.postponeHealing();
        borrower.append(lent);
        truncate(Location.parse(
                metadata
                        ? borrower.metadata().metadataFileLocation()
                        : borrower.iceberg().currentSnapshot().manifestListLocation()));

        assertThat(table.expire(EVERYTHING).get("waitingFor").asString("")).contains(borrower.name());
        assertThat(Lake.IO.list(data)).containsExactly(lent);

        borrower.drop();
        table.awaitNoNotes();
    }

    @Test
    void aTableThatIsCreatedAgainWithItsOldMetadataFileNameIsReadAgain() {
        TableIdentifier name = TableIdentifier.of("db", Fixtures.unique("t"));
        Location file = Server.S3.resolve(name.name() + "/metadata/v1.metadata.json");
        Lake.REST_SERVER.answerWithoutETag(name.name());
        Location first = table.newData();
        Location second = table.newData();
        for (Location lent : List.of(first, second)) {
            TestTable source = TestTable.onS3(Lake.JDBC);
            source.append(lent);
            Fixtures.s3()
                    .put(file, Lake.IO.read(Location.parse(source.metadata().metadataFileLocation())));
            source.drop();
            Lake.catalog(Lake.REST).registerTable(name, file.toString());

            assertThat(table.planned(table.scan("{}"), "ORPHAN")).containsExactly(lent.equals(first) ? second : first);
            Lake.catalog(Lake.REST).dropTable(name, false);
        }
    }

    private static void borrow(Location lent, TableIdentifier borrower, Location location) {
        Lake.catalog(Lake.REST)
                .buildTable(borrower, TestTable.SCHEMA)
                .withLocation(location.toString())
                .create()
                .newAppend()
                .appendFile(TestTable.data(lent))
                .commit();
    }

    private static S3Fault reads(TestTable of) {
        return Fixtures.s3().on(Kind.GET, of.location()).count();
    }

    private static Location old(Location file) {
        Lake.IO.put(file, new byte[1], TestTable.LAST_WEEK);
        return file;
    }

    /** Returns what the file had. */
    private static byte[] truncate(Location file) {
        byte[] whole = Lake.IO.read(file);
        Fixtures.s3().put(file, Arrays.copyOf(whole, whole.length / 2));
        return whole;
    }
}
