package dev.custody.cleanup.sweep;

import dev.custody.cleanup.Origin;
import dev.custody.cleanup.queue.CleanupSettings;
import dev.custody.cleanup.queue.Retry;
import dev.custody.platform.database.SqlColumns;
import dev.custody.platform.work.Claimed;
import dev.custody.platform.work.Wakeups;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.Roots;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** The directories that are due to be searched for files that nothing has. Each method joins the owner's transaction. */
@Repository
public class Sweeps {

    record Attempt(Sweep sweep, int failedBefore) {}

    private final JdbcClient jdbc;
    private final Roots roots;
    private final CleanupSettings settings;

    Sweeps(JdbcClient jdbc, Roots roots, CleanupSettings settings) {
        this.jdbc = jdbc;
        this.roots = roots;
        this.settings = settings;
    }

    /** Has the owner sweep a directory now, and again after the grace period for slow writers. */
    public void schedule(Origin origin, Location directory) {
        // A sweep in progress may have listed already. Dropping its claim keeps it from finishing this request too.
        jdbc.sql("""
                insert into sweeps (directory, late, owner, scope, subject, due_at)
                values (:directory, false, :owner, :scope, :subject, now()),
                       (:directory, true, :owner, :scope, :subject, now() + :grace::interval)
                on conflict (directory, late) do update
                set owner = excluded.owner, scope = excluded.scope, subject = excluded.subject, due_at = excluded.due_at, claim = null
                returning %s
                """.formatted(Wakeups.PUBLISH))
                .param("directory", directory.toString())
                .param("owner", origin.owner())
                .param("scope", origin.scope())
                .param("subject", origin.subject())
                .param("grace", settings.stragglerGrace().toString())
                .param("topic", roots.containing(directory).map(Sweeper::chore).orElse(""))
                .query()
                .listOfRows();
    }

    /** For a directory that is in use again. */
    public void cancel(Location directory) {
        jdbc.sql("delete from sweeps where directory = :directory")
                .param("directory", directory.toString())
                .update();
    }

    /** Keeps a scope's sweeps from starting until the holder lifts its barrier. */
    public void raiseBarrier(String holder, String owner, String scope) {
        jdbc.sql(
                        "insert into sweep_barriers (holder, owner, scope) values (:holder, :owner, :scope) on conflict do nothing")
                .param("holder", holder)
                .param("owner", owner)
                .param("scope", scope)
                .update();
    }

    public void liftBarrier(String holder) {
        jdbc.sql("delete from sweep_barriers where holder = :holder")
                .param("holder", holder)
                .update();
    }

    /** The subquery hides the prefix from the planner, so that it can keep one plan for every root. */
    Optional<Claimed<Attempt>> claim(Root root, UUID claim) {
        return jdbc.sql("""
                update sweeps set claim = :claim, claimed_at = now()
                where (directory, late) = (
                    select directory, late from sweeps as due
                    where due_at <= now() and starts_with(directory, (select rtrim(:root, '/') || '/')) and unclaimed(claim, claimed_at)
                      and exists (select from roots where location = :root and not paused and frozen_reason is null)
                      and not exists (select from sweep_barriers where owner = due.owner and scope = due.scope)
                    order by due_at limit 1 for update skip locked)
                returning *, exists (select from sweeps as other
                                     where due_at <= now() and unclaimed(claim, claimed_at)
                                       and (directory, late) <> (sweeps.directory, sweeps.late)) as others_due
                """)
                .param("root", root.location().toString())
                .param("claim", claim)
                .query((row, number) ->
                        new Claimed<>(new Attempt(read(row), row.getInt("attempts")), row.getBoolean("others_due")))
                .optional();
    }

    void finish(Sweep sweep, UUID claim) {
        claimed(sweep, claim, "delete from sweeps where directory = :directory and late = :late and claim = :claim")
                .update();
    }

    void postpone(Sweep sweep, UUID claim, Retry retry, String cause) {
        claimed(sweep, claim, """
                update sweeps set attempts = :attempts, failed = :failed, error = :cause, due_at = now() + :delay::interval, claim = null
                where directory = :directory and late = :late and claim = :claim
                """)
                .param("attempts", retry.attempts())
                .param("failed", retry.failed())
                .param("cause", cause)
                .param("delay", retry.delay().toString())
                .update();
    }

    public void retryFailed() {
        jdbc.sql("update sweeps set failed = false, attempts = 0, due_at = now() where failed")
                .update();
    }

    private static Sweep read(ResultSet row) throws SQLException {
        return new Sweep(
                new Origin(row.getString("owner"), row.getString("scope"), row.getString("subject")),
                SqlColumns.location(row, "directory"),
                row.getBoolean("late"),
                SqlColumns.instant(row, "claimed_at"));
    }

    private JdbcClient.StatementSpec claimed(Sweep sweep, UUID claim, String sql) {
        return jdbc.sql(sql)
                .param("directory", sweep.directory().toString())
                .param("late", sweep.late())
                .param("claim", claim);
    }
}
