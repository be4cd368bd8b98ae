package dev.custody.iceberg.owner;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ImmutableSet;
import dev.custody.cleanup.Plan;
import dev.custody.cleanup.Trash;
import dev.custody.iceberg.catalog.Catalogs;
import dev.custody.iceberg.catalog.TableName;
import dev.custody.iceberg.catalog.TableVersion;
import dev.custody.iceberg.expiry.ExpiryDeletions;
import dev.custody.iceberg.expiry.ExpiryTerms;
import dev.custody.iceberg.expiry.SavedMetadata;
import dev.custody.iceberg.files.PathSpelling;
import dev.custody.iceberg.files.TableFiles;
import dev.custody.iceberg.files.TableMetadataReader;
import dev.custody.iceberg.files.UnreadableException;
import dev.custody.iceberg.healing.TableHealing;
import dev.custody.iceberg.reachability.NeededFiles;
import dev.custody.iceberg.reachability.Reachability;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.springframework.stereotype.Component;

/**
 * Makes the snapshots of an undone expiry readable again, through the table's metadata from before it. The table itself is
 * left alone, since writers have moved on.
 */
@Component
class ExpiryUndo {

    private final SavedMetadata saved;
    private final ExpiryDeletions deletions;
    private final TableMetadataReader files;
    private final Reachability reachability;
    private final TableHealing healing;
    private final Catalogs catalogs;
    private final Trash trash;
    private final Roots roots;

    ExpiryUndo(
            SavedMetadata saved,
            ExpiryDeletions deletions,
            TableMetadataReader files,
            Reachability reachability,
            TableHealing healing,
            Catalogs catalogs,
            Trash trash,
            Roots roots) {
        this.saved = saved;
        this.deletions = deletions;
        this.files = files;
        this.reachability = reachability;
        this.healing = healing;
        this.catalogs = catalogs;
        this.trash = trash;
        this.roots = roots;
    }

    boolean isPossible(Plan plan) {
        return ExpiryTerms.previousMetadataOf(plan)
                .filter(file -> saved.has(plan.scope(), file))
                .isPresent();
    }

    /** Returns the fields for the undo's result. There are none if neither the metadata file nor a copy is left. */
    Map<String, Object> complete(Plan plan) {
        deletions.abandon(plan);
        return ExpiryTerms.previousMetadataOf(plan)
                .flatMap(file -> saved.find(plan.scope(), file).or(() -> readFromStorage(file)))
                .map(previous -> restore(plan, previous))
                .orElse(Map.of());
    }

    private Optional<TableMetadata> readFromStorage(String file) {
        try {
            return Optional.of(files.readCurrent(file));
        } catch (UnreadableException e) {
            return Optional.empty();
        }
    }

    private Map<String, Object> restore(Plan plan, TableMetadata previous) {
        // Later plans may have taken files that the expired snapshots shared with others.
        healing.heal(() -> Optional.of(previous), "The snapshots of the undone plan " + plan.id() + " have it.");
        NeededFiles needed = reachability.asFarAsReadable(previous, gap -> {});
        List<Location> inRoots = roots.within(needed.keys());
        // From here on no plan takes them, and one that has just done so is healed by its next look.
        trash.keep(plan.id(), inRoots);

        Set<Location> present = TableFiles.present(roots, inRoots).keySet().stream()
                .map(PathSpelling::plain)
                .collect(toSet());
        long missing = inRoots.stream()
                .map(PathSpelling::plain)
                .distinct()
                .filter(file -> needed.isEssential(file) && !present.contains(file))
                .count();
        String original = previous.metadataFileLocation();
        boolean lasts = present.contains(PathSpelling.of(original)) && !writersDeleteMetadata(plan, previous);
        return Map.of("metadataLocation", lasts ? original : writeCopy(plan, previous), "missingFiles", missing);
    }

    /** True in doubt, since a copy does no harm. */
    private boolean writersDeleteMetadata(Plan plan, TableMetadata previous) {
        try {
            return catalogs.find(TableName.parse(plan.subject()))
                    .map(TableVersion::metadata)
                    .orElse(previous)
                    .propertyAsBoolean(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, false);
        } catch (Problem e) {
            return true;
        }
    }

    /** No metadata log names the copy, so no writer deletes it. Its name begins as the original's does, with the version. */
    private String writeCopy(Plan plan, TableMetadata previous) {
        String name = PathSpelling.of(previous.metadataFileLocation()).name();
        String copy = "%s/metadata/%s-undone.metadata.json"
                .formatted(previous.location(), name.replaceFirst("(\\.gz)?\\.metadata\\.json(\\.gz)?$", ""));
        trash.keep(plan.id(), ImmutableSet.of(PathSpelling.exact(copy), PathSpelling.of(copy)));
        TableMetadataParser.overwrite(previous, catalogs.io().newOutputFile(copy));
        return copy;
    }
}
