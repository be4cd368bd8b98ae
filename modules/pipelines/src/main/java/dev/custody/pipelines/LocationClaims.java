package dev.custody.pipelines;

import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.Roots;
import java.util.Collection;
import java.util.Set;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import org.springframework.transaction.annotation.Transactional;

/** Keeps owners of files out of each other's directories, so that no file can have two. */
@Repository
@Transactional
public class LocationClaims {

    private record Claim(String holder, String location) {}

    private final JdbcClient jdbc;
    private final Roots roots;

    LocationClaims(JdbcClient jdbc, Roots roots) {
        this.jdbc = jdbc;
        this.roots = roots;
    }

    /**
     * Replaces a holder's claims, or throws 409 {@code LOCATION_IN_USE}.
     *
     * @param holder as a message would name it, such as "pipeline orders"
     * @param shareable whether these may overlap other shareable claims
     */
    public void claim(String holder, Collection<Location> locations, boolean shareable) {
        // Overlap is no constraint that an index can keep, so claims take turns.
        jdbc.sql("lock table location_claims in share row exclusive mode").update();
        release(holder);
        for (Location location : Set.copyOf(locations)) {
            requireFree(location, shareable);
            jdbc.sql(
                            "insert into location_claims (holder, location, shareable) values (:holder, :location, :shareable)")
                    .param("holder", holder)
                    .param("location", location.toString())
                    .param("shareable", shareable)
                    .update();
        }
    }

    public void release(String holder) {
        jdbc.sql("delete from location_claims where holder = :holder")
                .param("holder", holder)
                .update();
    }

    /** Throws 409 {@code LOCATION_IN_USE} if such a claim would be refused now. */
    public void requireFree(Location location, boolean shareable) {
        // Nothing is ever written to a read-only root, so it has no directory of Custody's to overlap.
        // A shareable claim may be a whole root, since its holder only picks out files in another system's layout.
        roots.containing(location)
                .filter(root -> root.writable() && root.reserved().overlaps(location))
                .filter(root -> !shareable || root.reserved().contains(location))
                .ifPresent(root -> {
                    throw inUse(location, root.reserved().toString(), "Custody itself");
                });
        jdbc.sql("""
                select holder, location from location_claims
                where not (shareable and :shareable)
                  and (starts_with(location || '/', rtrim(:location, '/') || '/')
                       or starts_with(:location || '/', rtrim(location, '/') || '/'))
                limit 1
                """)
                .param("location", location.toString())
                .param("shareable", shareable)
                .query(Claim.class)
                .optional()
                .ifPresent(claim -> {
                    throw inUse(location, claim.location(), claim.holder());
                });
    }

    private static Problem inUse(Location wanted, String taken, String holder) {
        return Problem.conflict(
                "LOCATION_IN_USE",
                "%s overlaps %s, which belongs to %s. Choose a directory of its own.".formatted(wanted, taken, holder));
    }
}
