package dev.custody.flink;

import dev.custody.storage.Location;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** The savepoints whose files are being deleted, and those that a disposal found to be needed. */
@Repository
class DisposalStore {

    private final JdbcClient jdbc;

    DisposalStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** @param refusal what needs its files; null while the disposal goes ahead */
    void note(Location savepoint, @Nullable String refusal) {
        jdbc.sql("""
                insert into flink_disposals (location, refusal) values (:location, :refusal)
                on conflict (location) do update set refusal = excluded.refusal, at = now()
                """)
                .param("location", savepoint.toString())
                .param("refusal", refusal)
                .update();
    }

    /** Until the transaction ends. A retirement and a hold both take it, so that the later one sees the earlier. */
    void lockRetirements() {
        jdbc.sql("select 1 from pg_advisory_xact_lock(hashtext('flink-retirements'), 0)")
                .query(Integer.class)
                .single();
    }

    boolean isDisposedOf(Location savepoint) {
        return jdbc.sql("select exists (select from flink_disposals where location = :location and refusal is null)")
                .param("location", savepoint.toString())
                .query(Boolean.class)
                .single();
    }

    /** Finding out takes a whole scan, which a schedule's retention would otherwise repeat every few seconds. */
    Optional<String> recentRefusal(Location savepoint) {
        return jdbc.sql("""
                select refusal from flink_disposals
                where location = :location and refusal is not null and at > now() - interval '10 minutes'
                """)
                .param("location", savepoint.toString())
                .query(String.class)
                .optional();
    }
}
