package dev.custody.cleanup.queue;

import dev.custody.cleanup.Condemned;
import dev.custody.cleanup.Origin;
import dev.custody.platform.database.SqlColumns;
import dev.custody.platform.database.SqlParams;
import dev.custody.platform.work.Claimed;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import org.springframework.transaction.support.TransactionTemplate;
import tools.jackson.databind.json.JsonMapper;

/** A worker's side of the deletion queue: it claims a batch, and then settles it or gives it back. */
@Repository
class BatchClaims {

    /**
     * What an attempt did with a batch. The files that it does not name have left their places.
     *
     * @param trashed true if those went to the trash
     */
    record Outcome(
            Map<Location, String> spared, Set<Location> alreadyGone, Map<Location, String> failed, boolean trashed) {

        Outcome(boolean trashed) {
            this(new HashMap<>(), new HashSet<>(), new HashMap<>(), trashed);
        }

        boolean removedAll() {
            return spared.isEmpty() && alreadyGone.isEmpty() && failed.isEmpty();
        }

        boolean removed(Location file) {
            return !spared.containsKey(file) && !alreadyGone.contains(file) && !failed.containsKey(file);
        }
    }

    private final JdbcClient jdbc;
    private final TransactionTemplate transactions;

    BatchClaims(JdbcClient jdbc, TransactionTemplate transactions) {
        this.jdbc = jdbc;
        this.transactions = transactions;
    }

    /** The subquery hides the prefix from the planner, so that it can keep one plan for every root. */
    Optional<Claimed<Batch>> claim(Root root, UUID claim) {
        return jdbc.sql("""
                with claimed as (
                    update deletion_batches
                    set claim = :claim, claimed_at = now(), retried_at = case when claimed_at is null then retried_at else now() end
                    where id = (select id from deletion_batches
                                where state <> 'DONE' and due_at <= now() and starts_with(anchor, (select rtrim(:root, '/') || '/'))
                                  and unclaimed(claim, claimed_at)
                                  and (plan_id is null or (select status from plans where id = plan_id) is distinct from 'UNDONE')
                                  and exists (select from roots where location = :root and not paused and frozen_reason is null)
                                order by due_at limit 1 for update skip locked)
                    returning *)
                select *, greatest(retried_at, (select interrupted_at from roots where location = :root)) as interrupted_at,
                       exists (select from deletion_batches
                               where state <> 'DONE' and due_at <= now() and unclaimed(claim, claimed_at) and id <> claimed.id) as others_due
                from claimed,
                    lateral (select coalesce(array_agg(location), '{}') as locations, coalesce(array_agg(size), '{}') as sizes,
                                    coalesce(array_agg(modified_at), '{}') as times
                             from condemned_files where batch_id = claimed.id) as files
                """)
                .param("root", root.location().toString())
                .param("claim", claim)
                .query((row, number) -> new Claimed<>(
                        new Batch(
                                row.getLong("id"),
                                new Origin(row.getString("owner"), row.getString("scope"), row.getString("subject")),
                                SqlColumns.locationOrNull(row, "prune_below"),
                                row.getObject("plan_id", UUID.class),
                                row.getInt("stage"),
                                SqlColumns.instantOrNull(row, "proven_at"),
                                SqlColumns.instant(row, "interrupted_at"),
                                row.getInt("attempts"),
                                row.getObject("retried_at") == null,
                                SqlColumns.instant(row, "condemned_at"),
                                files(row)),
                        row.getBoolean("others_due")))
                .optional();
    }

    private static List<Condemned> files(ResultSet row) throws SQLException {
        List<String> locations = SqlColumns.texts(row, "locations");
        long[] sizes = SqlColumns.longs(row, "sizes");
        Timestamp[] times = (Timestamp[]) row.getArray("times").getArray();
        return IntStream.range(0, sizes.length)
                .mapToObj(index -> new Condemned(
                        Location.verbatim(locations.get(index)),
                        sizes[index],
                        times[index] == null ? null : times[index].toInstant(),
                        null))
                .toList();
    }

    /** False once the root is paused or frozen or has been since the proof, the batch is voided or undone, or the claim taken over. */
    boolean mayProceed(Root root, Batch batch, UUID claim, @Nullable Instant provenAt) {
        return jdbc.sql("""
                        select exists (select from deletion_batches where id = :batch and claim = :claim
                                       and (select status from plans where id = plan_id) is distinct from 'UNDONE')
                           and exists (select from roots where location = :root and not paused and frozen_reason is null
                                       and interrupted_at <= coalesce(:provenAt::timestamptz, 'infinity'))
                        """)
                .param("root", root.location().toString())
                .param("provenAt", SqlParams.time(provenAt))
                .param("batch", batch.id())
                .param("claim", claim)
                .query(Boolean.class)
                .single();
    }

    void unclaim(Batch batch, UUID claim) {
        jdbc.sql("update deletion_batches set claim = null where id = :batch and claim = :claim")
                .param("batch", batch.id())
                .param("claim", claim)
                .update();
    }

    /** Ends the batch. Files that failed move to a new one, so that they hold back no other. False if the claim was lost. */
    boolean settle(Batch batch, UUID claim, Outcome outcome, Retry retry) {
        if (outcome.removedAll()) {
            return end(batch, claim, outcome);
        }
        return Boolean.TRUE.equals(transactions.execute(transaction -> {
            boolean ended = end(batch, claim, outcome);
            if (ended) {
                noteExceptions(batch, outcome, retry);
            }
            return ended;
        }));
    }

    private boolean end(Batch batch, UUID claim, Outcome outcome) {
        return jdbc.sql("""
                update deletion_batches set state = 'DONE', done_at = now(), claim = null, trashed = :trashed
                where id = :batch and claim = :claim
                """)
                        .param("batch", batch.id())
                        .param("claim", claim)
                        .param("trashed", outcome.trashed())
                        .update()
                == 1;
    }

    private void noteExceptions(Batch batch, Outcome outcome, Retry retry) {
        withTexts(batch, outcome.spared(), """
                update condemned_files set spared = :texts::jsonb ->> location, already_gone = location = any (:gone)
                where batch_id = :batch and (jsonb_exists(:texts::jsonb, location) or location = any (:gone))
                """)
                .param("gone", SqlParams.texts(outcome.alreadyGone(), file -> file))
                .update();
        if (!outcome.failed().isEmpty()) {
            recount(splitOff(batch, outcome.failed(), retry));
        }
        recount(batch.id());
    }

    private long splitOff(Batch batch, Map<Location, String> failed, Retry retry) {
        return withTexts(batch, failed, """
                with again as (
                    insert into deletion_batches (anchor, owner, scope, subject, reason, prune_below, plan_id, stage, proven_at,
                                                  condemned_at, files, bytes, state, attempts, due_at, retried_at)
                    select anchor, owner, scope, subject, reason, prune_below, plan_id, stage, proven_at,
                           condemned_at, 0, 0, :state, :attempts, now() + :delay::interval, now() + :delay::interval
                    from deletion_batches where id = :batch
                    returning id),
                moved as (
                    update condemned_files set batch_id = (select id from again), error = :texts::jsonb ->> location
                    where batch_id = :batch and jsonb_exists(:texts::jsonb, location))
                select id from again
                """)
                .param("state", retry.failed() ? "FAILED" : "PENDING")
                .param("attempts", retry.attempts())
                .param("delay", retry.delay().toString())
                .query(Long.class)
                .single();
    }

    private void recount(long batch) {
        jdbc.sql("""
                update deletion_batches
                set (files, bytes, spared, already_gone) = (
                    select count(*) filter (where spared is null and not already_gone),
                           coalesce(sum(size) filter (where spared is null and not already_gone), 0),
                           count(spared), count(*) filter (where already_gone)
                    from condemned_files where batch_id = :batch)
                where id = :batch
                """).param("batch", batch).update();
    }

    /** Passes a text for each file as one object, which spares the planner a join on a table that it knows little of. */
    private JdbcClient.StatementSpec withTexts(Batch batch, Map<Location, String> texts, String sql) {
        return jdbc.sql(sql)
                .param("batch", batch.id())
                .param("texts", JsonMapper.shared().writeValueAsString(texts));
    }
}
