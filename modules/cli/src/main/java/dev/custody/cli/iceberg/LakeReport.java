package dev.custody.cli.iceberg;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.custody.cleanup.Plan.Total;
import dev.custody.cli.terminal.CommandFailure;
import dev.custody.iceberg.offline.TableForecast;
import dev.custody.platform.Problem;
import java.util.List;
import java.util.Set;

/**
 * What {@code iceberg-scan} found. This is also its JSON.
 *
 * @param blindSpots the catalogs and tables that could not be read, and so may need any file
 */
record LakeReport(Totals totals, List<TableForecast> tables, List<RefusedTable> refused, List<String> blindSpots) {

    private static final Set<String> DAMAGE = Set.of("METADATA_MISSING", "METADATA_DAMAGED", "TABLE_UNREADABLE");

    record Totals(
            int snapshots,
            int expiredSnapshots,
            Total needed,
            Total expiry,
            Total orphaned,
            Total unproven,
            Total missing) {

        static Totals of(List<TableForecast> tables) {
            return new Totals(
                    tables.stream().mapToInt(TableForecast::snapshots).sum(),
                    tables.stream().mapToInt(TableForecast::expiredSnapshots).sum(),
                    Total.sum(tables, TableForecast::needed),
                    Total.sum(tables, TableForecast::expiry),
                    Total.sum(tables, TableForecast::orphaned),
                    Total.sum(tables, TableForecast::unproven),
                    Total.sum(tables, TableForecast::missing));
        }

        Total saving() {
            return expiry.plus(orphaned);
        }
    }

    record RefusedTable(
            String table,
            String code,
            String detail,
            @JsonIgnore boolean temporary) {

        static RefusedTable of(String table, Problem problem) {
            String advice = problem.code().equals("LOCATION_NOT_ALLOWED") ? " Here that is --root." : "";
            return new RefusedTable(table, problem.code(), problem.detail() + advice, problem.isTemporary());
        }
    }

    static LakeReport of(List<TableForecast> tables, List<RefusedTable> refused, List<String> blindSpots) {
        return new LakeReport(Totals.of(tables), tables, refused, blindSpots);
    }

    /** A table that is refused by its own wish, as with {@code gc.enabled=false}, is no failure. */
    int status() {
        if (totals.missing().files() > 0 || refused.stream().anyMatch(table -> DAMAGE.contains(table.code()))) {
            return CommandFailure.REFUSED;
        }
        return blindSpots.isEmpty() && refused.stream().noneMatch(RefusedTable::temporary) ? 0 : CommandFailure.FAILED;
    }
}
