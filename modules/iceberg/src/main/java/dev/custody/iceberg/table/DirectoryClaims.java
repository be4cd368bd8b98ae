package dev.custody.iceberg.table;

import dev.custody.cleanup.RootFence;
import dev.custody.iceberg.catalog.Catalogs;
import dev.custody.iceberg.catalog.TableName;
import dev.custody.iceberg.catalog.TableVersion;
import dev.custody.iceberg.files.TableDirectories;
import dev.custody.iceberg.table.KnownTables.KnownTable;
import dev.custody.pipelines.LocationClaims;
import dev.custody.platform.Fields;
import dev.custody.platform.work.Ability;
import dev.custody.platform.work.Node;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.ExpireSnapshots.CleanupLevel;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Keeps pipelines and Flink out of tables' directories. Tables may share directories, with each other, since every
 * cleanup checks what the other tables need.
 */
@Component
public class DirectoryClaims {

    private static final String HOLDER_PREFIX = "Iceberg table ";

    private final KnownTables known;
    private final Catalogs catalogs;
    private final LocationClaims locations;
    private final Roots roots;
    private final RootFence fence;
    private final TransactionTemplate transactions;
    private final Node node;

    DirectoryClaims(
            KnownTables known,
            Catalogs catalogs,
            LocationClaims locations,
            Roots roots,
            RootFence fence,
            TransactionTemplate transactions,
            Node node) {
        this.known = known;
        this.catalogs = catalogs;
        this.locations = locations;
        this.roots = roots;
        this.fence = fence;
        this.transactions = transactions;
        this.node = node;
    }

    /** Those of a table's directories that lie in a root. Throws if the table's location does not. */
    public List<Location> readableDirectories(TableVersion table) {
        TableDirectories.of(table.metadata()).stream().map(Ability::read).forEach(node::deferIfLacking);
        if (roots.containing(table.location()).isEmpty()) {
            throw fence.outsideRoots(table.location());
        }
        return roots.within(TableDirectories.of(table.metadata()));
    }

    /** The table's location without its write paths, if it lies in a root. */
    public List<Location> readableLocation(TableVersion table) {
        return roots.within(TableDirectories.locationOf(table.metadata()));
    }

    /** Throws unless an expiry may be committed now, and its files deleted. */
    public void requireWritable(TableVersion table, CleanupLevel level) {
        readableDirectories(table).forEach(level == CleanupLevel.NONE ? fence::requireWritable : fence::requireActive);
    }

    /**
     * Claims the table's directories and remembers the table. Throws if they are a pipeline's or Flink's, or if the
     * table is still registered under an earlier name too.
     */
    public void claim(TableVersion table) {
        KnownTable wanted = new KnownTable(table.uuid(), table.name(), readableDirectories(table));
        Optional<KnownTable> before = known.find(table.uuid());
        if (before.equals(Optional.of(wanted))) {
            return;
        }
        before.filter(earlier -> !earlier.name().equals(table.name()))
                .flatMap(earlier -> catalogs.find(earlier.name()))
                .filter(found -> table.uuid().equals(found.uuid()))
                .ifPresent(duplicate -> {
                    throw TableRefusals.ofDuplicate(
                            table, duplicate.name(), duplicate.metadata().metadataFileLocation());
                });
        List<KnownTable> replaced = known.named(table.name());
        transactions.executeWithoutResult(transaction -> {
            before.ifPresent(this::release);
            replaced.forEach(this::release);
            locations.claimAmong(HOLDER_PREFIX, holder(wanted), wanted.directories());
            known.save(wanted);
        });
    }

    /** The directories of pipelines and Flink, each with its holder. */
    public Map<Location, String> heldByOthers() {
        return locations.outside(HOLDER_PREFIX);
    }

    /** Frees the directories of the tables that had this name, for whoever wants them next. */
    public void release(TableName name) {
        transactions.executeWithoutResult(transaction -> known.named(name).forEach(this::release));
    }

    private void release(KnownTable table) {
        locations.release(holder(table));
        known.save(new KnownTable(table.uuid(), table.name(), List.of()));
    }

    private static String holder(KnownTable table) {
        return "%s%s (%s)".formatted(HOLDER_PREFIX, table.name(), Fields.oneLine(table.uuid()));
    }
}
