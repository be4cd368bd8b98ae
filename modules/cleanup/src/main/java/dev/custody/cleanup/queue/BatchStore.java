package dev.custody.cleanup.queue;

import dev.custody.cleanup.Condemned;
import dev.custody.cleanup.Origin;
import dev.custody.cleanup.report.QueueReports;
import dev.custody.platform.database.SqlColumns;
import dev.custody.platform.database.SqlParams;
import dev.custody.platform.work.Wakeups;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** Fills and empties the deletion queue. Workers go through {@link BatchClaims}, and {@link QueueReports} reads it for people. */
@Repository
public class BatchStore {

    /** What a batch's files have in common. */
    public record Header(
            Origin origin,
            String reason,
            @Nullable Location pruneBelow,
            @Nullable UUID plan,
            int stage,
            @Nullable Instant provenAt) {}

    private final JdbcClient jdbc;

    BatchStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Stores a batch, and wakes the chore of these workers. */
    public void insert(Header header, List<Condemned> files, String workers) {
        jdbc.sql("""
                with batch as (
                    insert into deletion_batches (anchor, owner, scope, subject, reason, prune_below, plan_id, stage, proven_at, files, bytes)
                    values (:anchor, :owner, :scope, :subject, :reason, :pruneBelow, :plan, :stage, :provenAt, :files, :bytes)
                    returning id, %s)
                insert into condemned_files (batch_id, location, size, modified_at, reason)
                select batch.id, unnest((select :locations::text[])), unnest((select :sizes::bigint[])),
                       unnest((select :times::timestamptz[])), unnest((select :reasons::text[]))
                from batch
                """.formatted(Wakeups.PUBLISH))
                .param("topic", workers)
                .param("anchor", files.get(0).location().toString())
                .param("owner", header.origin().owner())
                .param("scope", header.origin().scope())
                .param("subject", header.origin().subject())
                .param("reason", header.reason())
                .param("pruneBelow", SqlParams.text(header.pruneBelow()))
                .param("plan", header.plan())
                .param("stage", header.stage())
                .param("provenAt", SqlParams.time(header.provenAt()))
                .param("files", files.size())
                .param("bytes", files.stream().mapToLong(Condemned::size).sum())
                .param("locations", SqlParams.texts(files, Condemned::location))
                .param("sizes", SqlParams.longs(files, Condemned::size))
                .param("times", SqlParams.texts(files, file -> micros(file.modifiedAt())))
                .param("reasons", SqlParams.texts(files, Condemned::reason))
                .update();
    }

    /** Postgres keeps microseconds, and would round where comparisons here truncate. */
    static @Nullable Instant micros(@Nullable Instant time) {
        return time == null ? null : time.truncatedTo(ChronoUnit.MICROS);
    }

    public Set<Location> handledSince(Instant since, List<Location> files) {
        return jdbc.sql("""
                select wanted from unnest((select :locations::text[])) as wanted,
                    lateral (select from condemned_files
                             where location = wanted and spared is null
                               and (select done_at is null or done_at >= :since from deletion_batches where id = batch_id)
                             limit 1) as found
                """)
                .param("locations", SqlParams.texts(files, file -> file))
                .param("since", SqlParams.time(since))
                .query((row, number) -> SqlColumns.location(row, "wanted"))
                .set();
    }

    public Optional<Location> firstWaiting(List<Location> files) {
        return jdbc.sql("""
                        select wanted from unnest(:locations) as wanted,
                            lateral (select from condemned_files where location = wanted
                                     and (select done_at is null from deletion_batches where id = batch_id)
                                     limit 1) as found
                        limit 1
                        """)
                .param("locations", SqlParams.texts(files, file -> file))
                .query((row, number) -> SqlColumns.location(row, "wanted"))
                .optional();
    }

    public void retryFailed() {
        jdbc.sql("""
                        update deletion_batches set state = 'PENDING', attempts = 0, due_at = now(), retried_at = now()
                        where state = 'FAILED'
                        """).update();
    }

    public boolean anyInFlight(Root root) {
        return in(root, """
                select exists (select from deletion_batches
                               where state <> 'DONE' and starts_with(anchor, rtrim(:root, '/') || '/') and not unclaimed(claim, claimed_at))
                """).query(Boolean.class).single();
    }

    public boolean anyInFlight(UUID plan) {
        return jdbc.sql(
                        "select exists (select from deletion_batches where plan_id = :plan and state <> 'DONE' and not unclaimed(claim, claimed_at))")
                .param("plan", plan)
                .query(Boolean.class)
                .single();
    }

    public boolean anyQueued(UUID plan) {
        return jdbc.sql("select exists (select from deletion_batches where plan_id = :plan and state <> 'DONE')")
                .param("plan", plan)
                .query(Boolean.class)
                .single();
    }

    /** Takes a plan's files off the queue, but for those that a worker has in hand. */
    public void dropUnclaimed(UUID plan) {
        jdbc.sql("""
                with dropped as (
                    delete from deletion_batches where plan_id = :plan and state <> 'DONE' and unclaimed(claim, claimed_at) returning id)
                delete from condemned_files where batch_id = any (array(select id from dropped))
                """).param("plan", plan).update();
    }

    /** The directories, directly below where they may be pruned, in which an owner's files wait without a plan. */
    public Map<Location, Origin> directoriesWaitingIn(Root root, String owner) {
        Map<Location, Origin> found = new HashMap<>();
        in(root, """
                select distinct scope, subject, below || split_part(substr(location, length(below) + 1), '/', 1) as directory
                from deletion_batches as batch, concat(rtrim(prune_below, '/'), '/') as below,
                    lateral (select location from condemned_files where batch_id = batch.id offset 0) as file
                where state <> 'DONE' and starts_with(anchor, rtrim(:root, '/') || '/') and owner = :owner and plan_id is null
                """).param("owner", owner).query(row -> {
            found.put(
                    SqlColumns.location(row, "directory"),
                    new Origin(owner, row.getString("scope"), row.getString("subject")));
        });
        return found;
    }

    /** Returns how many files are off the queue. */
    public long voidAllIn(Root root) {
        return in(root, """
                with voided as (
                    delete from deletion_batches where state <> 'DONE' and starts_with(anchor, rtrim(:root, '/') || '/')
                    returning id, files),
                files as (delete from condemned_files where batch_id = any (array(select id from voided)))
                select coalesce(sum(files), 0) from voided
                """).query(Long.class).single();
    }

    /** Only those that usage has counted. Returns true if there may be more. */
    boolean forgetDone(Duration retention) {
        return jdbc.sql("""
                with forgotten as (
                    delete from deletion_batches
                    where id = any (array(select id from deletion_batches
                                          where state = 'DONE' and done_at < now() - :retention::interval
                                            and done_at <= (select counted_until from usage_clock)
                                          limit 50 for update skip locked))
                    returning id),
                files as (delete from condemned_files where batch_id = any (array(select id from forgotten)))
                select count(*) > 0 from forgotten
                """)
                .param("retention", retention.toString())
                .query(Boolean.class)
                .single();
    }

    private JdbcClient.StatementSpec in(Root root, String sql) {
        return jdbc.sql(sql).param("root", root.location().toString());
    }
}
