package dev.custody.iceberg;

import dev.custody.cleanup.Explanation;
import dev.custody.cleanup.FileOwner;
import dev.custody.cleanup.Plan;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Answers for the files of Iceberg tables, always from the catalog's current metadata. */
@Component
class IcebergFiles implements FileOwner {

    static final String OWNER = "iceberg";

    private final KnownTables known;
    private final Catalogs catalogs;
    private final Clearance clearance;
    private final Territory territory;
    private final Reachability reachability;

    IcebergFiles(
            KnownTables known, Catalogs catalogs, Clearance clearance, Territory territory, Reachability reachability) {
        this.known = known;
        this.catalogs = catalogs;
        this.clearance = clearance;
        this.territory = territory;
        this.reachability = reachability;
    }

    @Override
    public String name() {
        return OWNER;
    }

    @Override
    public Optional<Explanation> explain(Location file) {
        return known.overlapping(List.of(file)).stream()
                .filter(table -> table.directories().stream().anyMatch(directory -> directory.contains(file)))
                .findFirst()
                .map(table -> explain(file, table));
    }

    private Explanation explain(Location file, KnownTables.Known owner) {
        String where = "It lies in Iceberg table " + owner.name() + ". ";
        try {
            TableVersion table = catalogs.reload(owner.name(), owner.uuid());
            table.requireCleanable();
            return reachability
                    .needed(table.metadata())
                    .why(file)
                    .map(why -> Explanation.kept(
                            where + why, List.of(new Explanation.Keeper(null, null, table.location(), List.of(why)))))
                    .orElseGet(() -> Explanation.unknown(where + "Nothing there names it, and a scan would judge it."));
        } catch (Problem problem) {
            return Explanation.unknown(where + problem.detail());
        }
    }

    @Override
    public Proof recheck(Plan plan) {
        TableName name = known.find(plan.scope()).orElseThrow().name();
        TableVersion table = clearance.require(catalogs.reload(name, plan.scope()));
        if (OrphanScans.made(plan)) {
            // A plan can be days old, and a table that has moved in since may have adopted its orphans.
            territory.requireNoNeighbour(table);
        }
        Needed needed = reachability.needed(table.metadata());
        Doubts doubts = Doubts.withoutListing(territory.directories(table), needed);
        return orphans -> {
            Map<Location, String> spared = new HashMap<>();
            orphans.forEach(
                    file -> needed.why(file).or(() -> doubts.about(file)).ifPresent(why -> spared.put(file, why)));
            return spared;
        };
    }
}
