package dev.custody.iceberg.healing;

import static dev.custody.iceberg.TestTable.EVERYTHING;
import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.cleanup.Plan;
import dev.custody.cleanup.Plans;
import dev.custody.iceberg.Lake;
import dev.custody.iceberg.TestTable;
import dev.custody.iceberg.protection.FlinkStagingTest;
import dev.custody.storage.Location;
import dev.custody.testkit.s3.S3Fault;
import dev.custody.testkit.s3.S3Server.Kind;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Files that a table comes to need after they went to the trash. A purge asks the owner at once, so most tests use one. */
class TableHealingTest {

    private static final String ANY_AGE = "{'minAge': '0s'}";

    private final TestTable table = TestTable.onS3(Lake.JDBC);

    @Test
    void aFileThatIsAddedAgainComesBackByItselfOnDiskAndOnS3() throws IOException {
        List<TestTable> tables =
                List.of(table, TestTable.at(Lake.REST, Server.DISK.resolve(Fixtures.unique("table")), Map.of()));
        for (TestTable each : tables) {
            DataFile file = each.parquet(1, 2);
            each.iceberg().newAppend().appendFile(file).commit();
            each.delete(file.location());
            each.expire(EVERYTHING);
            assertThat(each.files()).doesNotContain(Location.parse(file.location()));
            each.iceberg().newAppend().appendFile(file).commit();
        }

        for (TestTable each : tables) {
            await("the file to come back").until(() -> each.files().containsAll(each.reached()));
            assertThat(TestTable.rows(IcebergGenerics.read(each.iceberg()))).containsExactly(1L, 2L);
            each.assertExact();
        }
    }

    @Test
    void aLateCommitGetsBackItsListItsManifestAndItsDataFromDifferentPlans() {
        table.append();
        Location data = table.newData();
        Runnable commit = prepareCommit(data);
        JsonNode tookData = table.clean("{}");
        JsonNode tookManifests = table.clean(ANY_AGE);
        assertThat(table.planned(tookData, "ORPHAN")).containsExactly(data);
        assertThat(table.planned(tookManifests, "ORPHAN")).hasSize(2);
        Lake.postponeHealing();
        commit.run();

        assertThat(table.purge(tookData).get("purged").asInt()).isZero();

        table.assertExact();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/scans", "/expirations"})
    void aScanOrAnExpiryHealsWhatItFindsMissing(String route) {
        table.churn();
        Runnable commit = prepareCommit(table.newData());
        table.clean(ANY_AGE);
        Lake.postponeHealing();
        commit.run();

        JsonNode result = table.api()
                .result(table.api()
                        .post(table.path() + route, route.equals("/scans") ? "{}" : EVERYTHING)
                        .expect(202));

        assertThat(table.planned(result, "MISSING")).isEmpty();
        table.assertExact();
    }

    @Test
    void aScanHealsADataFile() {
        Location dropped = table.churn();
        table.expire(EVERYTHING);
        Lake.postponeHealing();
        table.append(dropped);

        assertThat(table.planned(table.scan("{}"), "NEEDED")).contains(dropped);
        table.assertExact();
    }

    @Test
    void theMetadataFileThatACatalogNamesComesBack() {
        table.set(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "1");
        table.append();
        Location old = Location.parse(table.metadata().metadataFileLocation());
        byte[] content = Lake.IO.read(old);
        table.churn();
        JsonNode scan = table.clean(ANY_AGE);
        Lake.postponeHealing();
        assertThat(table.planned(scan, "ORPHAN")).contains(old);
        // A registration reads the file first. This is one that read it just before the move.
        Lake.IO.put(old, content, Instant.now());
        TestTable twin = table.register(Lake.JDBC, old.toString());
        Lake.IO.deleteFile(old.toString());
        table.drop();

        twin.scan("{}");

        assertThat(Lake.IO.read(old)).isEqualTo(content);
    }

    @Test
    void aTableThatIsRegisteredFromOlderMetadataGetsItsFilesBack() {
        table.churn();
        Set<Location> before = table.files();
        JsonNode expiry = table.expire(EVERYTHING);
        table.register(Lake.REST, expiry.get("previousMetadata").asString());

        assertThat(table.purge(expiry).get("purged").asInt()).isZero();

        assertThat(table.files()).containsAll(before);
    }

    @Test
    void aFileThatAnotherTableBorrowsComesBackThoughItsOwnTableIsGone() {
        Location dropped = table.churn();
        JsonNode expiry = table.expire(EVERYTHING);
        TestTable.onS3(Lake.REST).append(dropped);
        table.drop();

        JsonNode purge = table.purge(expiry);

        assertThat(purge.get("restored").asInt()).isEqualTo(1);
        assertThat(purge.get("purged").asInt()).isEqualTo(expiry.get("deleted").asInt() - 1);
        assertThat(table.files()).contains(dropped);
    }

    @Test
    void aFileThatFlinkStagesAfterTheScanComesBack() {
        Location staged = table.newData();
        Location stray = table.newData();
        JsonNode scan = table.clean("{}");
        FlinkStagingTest.stage(table, "metadata", 1, staged);

        table.purge(scan);

        assertThat(table.files()).contains(staged).doesNotContain(stray);
    }

    @Test
    void aDamagedTableHoldsBackThePurgeAndGetsOnlyWhatItIsKnownToNeed() {
        Location needed = table.churn();
        Location unneeded = table.churn();
        JsonNode expiry = table.expire(EVERYTHING);
        Lake.postponeHealing();
        table.append(needed);
        table.append();
        Location list = Location.parse(table.iceberg().currentSnapshot().manifestListLocation());
        byte[] content = Lake.IO.read(list);
        Lake.IO.put(list, new byte[1], Instant.now());

        assertThat(table.failure(table.ask("purge", expiry).expect(202), "PURGE_UNCHECKED"))
                .contains(list.toString());
        assertThat(table.files()).contains(needed).doesNotContain(unneeded);

        Lake.IO.put(list, content, Instant.now());
        assertThat(table.purge(expiry).get("purged").asInt()).isPositive();
        table.assertExact();
    }

    @Test
    void lookingAgainAtATableThatHasNotChangedReadsNothing() {
        table.churn();
        Plan plan = Server.shared()
                .bean(Plans.class)
                .get(UUID.fromString(table.expire(EVERYTHING).get("plan").asString()));
        Lake.postponeHealing();
        TrashedPlans trashed = Server.shared().bean(TrashedPlans.class);
        trashed.reconsider(plan, Optional.empty());

        try (S3Fault reads = Fixtures.s3().on(Kind.GET, table.location()).count()) {
            trashed.reconsider(plan, Optional.empty());

            assertThat(reads.hits()).isZero();
        }
    }

    /** Writes a snapshot's manifest and list now, and leaves its commit for later. */
    private Runnable prepareCommit(Location data) {
        Snapshot snapshot =
                table.iceberg().newFastAppend().appendFile(TestTable.data(data)).apply();
        return () -> {
            TableOperations operations = ((BaseTable) table.iceberg()).operations();
            TableMetadata base = operations.current();
            operations.commit(
                    base,
                    TableMetadata.buildFrom(base)
                            .setBranchSnapshot(snapshot, "main")
                            .build());
        };
    }
}
