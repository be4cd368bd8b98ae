package dev.custody.flink;

import dev.custody.flink.audit.JobIds;
import dev.custody.flink.cluster.Sighting;
import dev.custody.platform.Params;
import dev.custody.platform.Problem;
import dev.custody.platform.Rows;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import dev.custody.storage.StoredFile;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Reads the job archives that are new or have changed. */
@Component
class Archives {

    private final JdbcClient jdbc;
    private final Roots roots;
    private final Deployments deployments;
    private final RunStore runs;
    private final Sightings sightings;

    Archives(JdbcClient jdbc, Roots roots, Deployments deployments, RunStore runs, Sightings sightings) {
        this.jdbc = jdbc;
        this.roots = roots;
        this.deployments = deployments;
        this.runs = runs;
        this.sightings = sightings;
    }

    /** Both layouts name the file after the job. */
    void read(Deployment deployment, Instant now) {
        Location directory = deployment.archiveDirectory();
        if (directory == null) {
            return;
        }
        Set<StoredFile> read = alreadyRead(deployment);
        List<StoredFile> fresh;
        try (Stream<StoredFile> files = roots.storeOf(directory).list(directory)) {
            fresh = files.filter(file -> JobIds.isOne(file.location().name()))
                    .map(file -> new StoredFile(
                            file.location(), file.size(), file.modifiedAt().truncatedTo(ChronoUnit.MILLIS)))
                    .filter(file -> !read.contains(file))
                    .sorted(Comparator.comparing(StoredFile::modifiedAt))
                    .toList();
        }
        for (StoredFile file : fresh) {
            if (isOwn(deployment, file.location())) {
                open(file.location()).ifPresent(sighting -> sightings.fromArchive(deployment, sighting, now));
                noteRead(deployment, file);
            }
        }
    }

    /** An archive does not name its cluster, so in a shared directory it counts only for a job that is known already. */
    private boolean isOwn(Deployment deployment, Location archive) {
        return runs.knownId(deployment, archive.name()).isPresent()
                || deployments.all().stream()
                        .filter(other -> other.id() != deployment.id())
                        .flatMap(other -> Stream.ofNullable(other.archiveDirectory()))
                        .noneMatch(directory -> directory.contains(archive));
    }

    private Optional<Sighting> open(Location archive) {
        try (InputStream in = roots.storeOf(archive).open(archive, 0)) {
            return Sighting.ofArchive(in);
        } catch (IOException e) {
            throw Problem.unavailable("STORAGE_ERROR", "The store did not hand over " + archive + ". Try again.");
        }
    }

    private Set<StoredFile> alreadyRead(Deployment deployment) {
        return Set.copyOf(jdbc.sql("select * from flink_archives where deployment_id = :deployment")
                .param("deployment", deployment.id())
                .query((row, number) -> new StoredFile(
                        Rows.location(row, "location"), row.getLong("size"), Rows.instant(row, "modified_at")))
                .list());
    }

    private void noteRead(Deployment deployment, StoredFile file) {
        jdbc.sql("""
                insert into flink_archives values (:deployment, :location, :size, :modifiedAt)
                on conflict (deployment_id, location) do update set size = excluded.size, modified_at = excluded.modified_at
                """)
                .param("deployment", deployment.id())
                .param("location", file.location().toString())
                .param("size", file.size())
                .param("modifiedAt", Params.time(file.modifiedAt()))
                .update();
    }
}
