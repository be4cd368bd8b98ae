package dev.custody.iceberg.offline;

import com.google.common.base.Suppliers;
import dev.custody.cleanup.Plan.Total;
import dev.custody.cleanup.PlanFile;
import dev.custody.cleanup.RootFence;
import dev.custody.cleanup.Verdict;
import dev.custody.cleanup.trash.TrashLookup;
import dev.custody.iceberg.ExpiryRequest;
import dev.custody.iceberg.OrphanScanRequest;
import dev.custody.iceberg.catalog.Catalogs;
import dev.custody.iceberg.catalog.IcebergSettings;
import dev.custody.iceberg.catalog.TableName;
import dev.custody.iceberg.catalog.TableVersion;
import dev.custody.iceberg.expiry.ExpiryVerdicts;
import dev.custody.iceberg.files.TableDirectories;
import dev.custody.iceberg.files.TableMetadataReader;
import dev.custody.iceberg.neighbour.NeighbourSearch.Neighbourhood;
import dev.custody.iceberg.neighbour.NeighbourSurvey;
import dev.custody.iceberg.orphan.OrphanForecast;
import dev.custody.iceberg.protection.OutsideNeeds;
import dev.custody.iceberg.reachability.ManifestReader;
import dev.custody.iceberg.reachability.Reachability;
import dev.custody.iceberg.table.TableRefusals;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.util.unit.DataSize;

/** Says what expiries and orphan scans would delete, by the classes that decide it in a server. It changes nothing. */
public final class OfflineIcebergScan implements AutoCloseable {

    private static final int READ_THREADS = 32;
    private static final DataSize CACHE = DataSize.ofMegabytes(128);

    private final Instant now = Instant.now();

    /** Tables that share a write path find the same orphans there. */
    private final Set<Location> orphansSeen = new HashSet<>();

    private final Roots roots;
    private final Catalogs catalogs;
    private final Reachability reachability;
    private final TableRefusals refusals;
    private final ExpiryVerdicts expiries;
    private final OrphanForecast orphans;
    private final Supplier<NeighbourSurvey> survey;

    /** Takes Iceberg's own properties for each catalog. */
    public OfflineIcebergScan(Map<String, Map<String, String>> properties, Roots roots) {
        IcebergSettings settings = new IcebergSettings(properties, READ_THREADS, CACHE);
        TableMetadataReader files = new TableMetadataReader(roots, TrashLookup.EMPTY);
        ManifestReader manifests = new ManifestReader(roots, settings);
        this.roots = roots;
        this.catalogs = Catalogs.readOnly(settings, roots);
        this.reachability = new Reachability(manifests, settings);
        this.refusals = new TableRefusals(catalogs, files);
        OutsideNeeds outsideNeeds = OutsideNeeds.withoutTrash(catalogs, files, manifests, reachability, roots);
        this.expiries = new ExpiryVerdicts(manifests, outsideNeeds, roots);
        this.orphans = new OrphanForecast(catalogs, reachability, outsideNeeds, roots);
        this.survey = Suppliers.memoize(() -> new NeighbourSurvey(catalogs, files, manifests, roots));
    }

    /** Whether a catalog's property has something in it that must not be printed. */
    public static boolean holdsSecret(String property, String value) {
        return Catalogs.holdsSecret(property, value);
    }

    /** The one spelling of a table's name, without its catalog. */
    public static String spelling(String catalog, String table) {
        return TableName.of(catalog, table).withinCatalog();
    }

    /** Their names within the catalog, in order. */
    public List<String> tables(String catalog) {
        return catalogs.tables(catalog).stream()
                .map(table -> new TableName(catalog, table).withinCatalog())
                .sorted()
                .toList();
    }

    /** Why no file can be proven unneeded, if that is so. The first call reads every table of every catalog. */
    public List<String> blindSpots() {
        return survey.get().blindSpots();
    }

    /**
     * Throws what a server would refuse the table with.
     *
     * @param verdicts gets each file once, as it would stand after the expiry
     */
    public TableForecast forecast(
            String catalog, String name, ExpiryRequest expiry, OrphanScanRequest scan, Consumer<PlanFile> verdicts) {
        TableVersion table = catalogs.load(TableName.of(catalog, name));
        refusals.requireNone(table);
        if (roots.containing(table.location()).isEmpty()) {
            throw RootFence.inNoRoot(table.location());
        }
        Neighbourhood neighbourhood = survey.get().around(table);
        List<Location> directories = roots.within(TableDirectories.of(table.metadata()));
        ExpiryVerdicts.Forecast expired =
                expiries.forecast(table, directories, neighbourhood, expiry.policyAt(now), reachability);
        Map<Location, PlanFile> released = new HashMap<>();
        expired.files().forEach(file -> released.put(file.location(), file));
        Map<Verdict, Total> totals = new EnumMap<>(Verdict.class);
        Consumer<PlanFile> count = file -> {
            totals.merge(file.verdict(), new Total(1, file.size()), Total::plus);
            verdicts.accept(file);
        };
        expired.files().forEach(count);
        Total freedByExpiry = totals.getOrDefault(Verdict.ORPHAN, Total.NONE);
        totals.remove(Verdict.ORPHAN);
        List<Location> listed =
                scan.includeWritePaths() ? directories : roots.within(TableDirectories.locationOf(table.metadata()));
        orphans.judge(table, listed, neighbourhood, scan, now, file -> {
            if (!released.containsKey(file.location())
                    && (file.verdict() != Verdict.ORPHAN || orphansSeen.add(file.location()))) {
                count.accept(file);
            }
        });
        return new TableForecast(
                table.name().toString(),
                table.location().toString(),
                table.metadata().snapshots().size(),
                expired.snapshots(),
                expired.droppedRefs(),
                expired.keptForFlink(),
                totals.getOrDefault(Verdict.NEEDED, Total.NONE),
                freedByExpiry,
                totals.getOrDefault(Verdict.ORPHAN, Total.NONE),
                totals.getOrDefault(Verdict.UNPROVEN, Total.NONE),
                totals.getOrDefault(Verdict.MISSING, Total.NONE));
    }

    @Override
    public void close() {
        try {
            catalogs.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
