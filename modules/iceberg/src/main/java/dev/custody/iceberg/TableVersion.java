package dev.custody.iceberg;

import dev.custody.cleanup.Plans;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;

/** A table as its catalog gave it at one moment. */
record TableVersion(TableName name, TableMetadata metadata, TableOperations operations) {

    private static final int NEWEST_FORMAT = 3;
    private static final List<String> PATH_PROPERTIES = List.of(
            TableProperties.WRITE_DATA_LOCATION,
            TableProperties.WRITE_METADATA_LOCATION,
            "write.object-storage.path",
            "write.folder-storage.path");

    String uuid() {
        return metadata.uuid();
    }

    Location location() {
        return Spelling.of(metadata.location());
    }

    /** The table's own locations, none inside another. Nothing outside them is ever deleted. */
    List<Location> directories() {
        List<Location> all = Stream.concat(
                        Stream.of(metadata.location()), PATH_PROPERTIES.stream().map(metadata.properties()::get))
                .filter(Objects::nonNull)
                .map(Spelling::of)
                .distinct()
                .toList();
        return all.stream()
                .filter(directory ->
                        all.stream().noneMatch(other -> !other.equals(directory) && other.contains(directory)))
                .toList();
    }

    Plans.Subject subject(List<Location> directories) {
        return new Plans.Subject(IcebergFiles.OWNER, uuid(), name.toString(), directories);
    }

    boolean overlaps(List<Location> others) {
        return directories().stream().anyMatch(directory -> others.stream().anyMatch(directory::overlaps));
    }

    /** Why nothing of this table may be deleted; empty if nothing in its metadata forbids it. */
    Optional<Problem> refusal() {
        if (metadata.formatVersion() > NEWEST_FORMAT) {
            return refuse(
                    "UNSUPPORTED_FORMAT",
                    "has format %d, and Custody reads formats 1 to %d"
                            .formatted(metadata.formatVersion(), NEWEST_FORMAT));
        }
        if (metadata.uuid() == null || metadata.metadataFileLocation() == null) {
            return refuse(
                    "UNSUPPORTED_FORMAT",
                    "has no UUID or no metadata file, so its versions cannot be told from another table's");
        }
        if (metadata.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)
                || !metadata.encryptionKeys().isEmpty()) {
            return refuse("TABLE_ENCRYPTED", "is encrypted, and Custody has no key to read its manifests");
        }
        if (!metadata.propertyAsBoolean(TableProperties.GC_ENABLED, true)) {
            return refuse("GC_DISABLED", "has gc.enabled=false, which says that other tables may have its files");
        }
        return metadata.snapshots().stream()
                .filter(snapshot -> snapshot.manifestListLocation() == null)
                .findFirst()
                .flatMap(snapshot -> refuse(
                        "NO_MANIFEST_LIST",
                        "has snapshot %d, which has no manifest list. Expire that one with Iceberg itself"
                                .formatted(snapshot.snapshotId())));
    }

    void requireCleanable() {
        refusal().ifPresent(refusal -> {
            throw refusal;
        });
    }

    private Optional<Problem> refuse(String code, String why) {
        return Optional.of(Problem.conflict(code, "Table " + name + " " + why + "."));
    }
}
