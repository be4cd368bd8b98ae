package dev.custody.cleanup.report;

import dev.custody.cleanup.Explanation;
import dev.custody.cleanup.Plan;
import dev.custody.cleanup.plan.PlanScope;
import dev.custody.cleanup.plan.PlanStore;
import dev.custody.cleanup.queue.FileOwners;
import dev.custody.cleanup.trash.TrashedFile;
import dev.custody.platform.Caller;
import dev.custody.platform.Page;
import dev.custody.platform.Paging;
import dev.custody.platform.database.SqlColumns;
import dev.custody.storage.Location;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.modulith.NamedInterface;
import org.springframework.stereotype.Repository;

/** What the trash holds of the caller's plans, and what has become of what it held. Nothing here reads storage. */
@NamedInterface("console")
@Repository
public class TrashReports {

    /**
     * One plan's part in the trash.
     *
     * @param files with {@code bytes}, what the trash has of it now
     * @param purgeAt when the first of that is due to go; null if there is none
     * @param deletedOutright files that it deleted in the last 72 hours in a root that has no trash
     * @param kept how many files it keeps from scans, until they are released
     * @param undo its last undo
     * @param problem why Custody could not finish its last look at it, such as an owner that did not answer
     */
    @NamedInterface("console")
    public record PlanTrash(
            UUID plan,
            String owner,
            String subject,
            long files,
            long bytes,
            @Nullable Instant movedAt,
            @Nullable Instant purgeAt,
            long restored,
            long restoredBytes,
            long purged,
            long purgedBytes,
            long deletedOutright,
            long kept,
            boolean undoable,
            @Nullable UUID undo,
            @Nullable String problem) {

        private PlanTrash asUndoable() {
            return new PlanTrash(
                    plan,
                    owner,
                    subject,
                    files,
                    bytes,
                    movedAt,
                    purgeAt,
                    restored,
                    restoredBytes,
                    purged,
                    purgedBytes,
                    deletedOutright,
                    kept,
                    true,
                    undo,
                    problem);
        }
    }

    /** @param overdue how many of its plans should have been purged, and could not be checked */
    record RootTrash(Location root, long files, long bytes, long overdue) {}

    private static final String PLANS = """
            select id, seq, owner, subject, kept, undo, trash.*, queue.*,
                   files + restored + unsettled + queued > 0 or status in ('APPLYING', 'UNDONE') and purged = 0 as undoable
            from plans,
                lateral (select coalesce(sum(trashed), 0) as files, coalesce(sum(trashed_bytes), 0) as bytes,
                                coalesce(sum(restored), 0) as restored, coalesce(sum(restored_bytes), 0) as restored_bytes,
                                coalesce(sum(purged), 0) as purged, coalesce(sum(purged_bytes), 0) as purged_bytes,
                                coalesce(sum(unsettled), 0) as unsettled, max(moved_at) as moved_at,
                                min(moved_at + trash_for) filter (where trashed > 0) as purge_at, max(problem) as problem
                         from trash_deposits as deposit,
                             lateral (select * from trash_bins where deposit_id = deposit.id offset 0) as bin
                         where plan_id = plans.id) as trash,
                lateral (select count(*) filter (where state <> 'DONE') as queued,
                                coalesce(sum(batch.files) filter (where state = 'DONE' and not batch.trashed), 0) as deleted_outright
                         from deletion_batches as batch where plan_id = plans.id) as queue
            """;

    private final JdbcClient jdbc;
    private final PlanStore plans;
    private final FileOwners owners;

    TrashReports(JdbcClient jdbc, PlanStore plans, FileOwners owners) {
        this.jdbc = jdbc;
        this.plans = plans;
        this.owners = owners;
    }

    public PlanTrash of(UUID plan) {
        PlanTrash trash = jdbc.sql(PLANS + "where id = :plan")
                .param("plan", plan)
                .query((row, number) -> read(row))
                .optional()
                .orElseThrow(() -> PlanStore.unknown(plan));
        boolean deletedNothing = !trash.undoable() && trash.purged() + trash.deletedOutright() == 0;
        return deletedNothing && owners.named(trash.owner()).canUndo(plans.get(plan)) ? trash.asUndoable() : trash;
    }

    /** Newest plan first. */
    public Page<PlanTrash> inTrash(Paging paging) {
        return page(
                "id = any (array(select plan_id from trash_deposits where due_at is not null)) and files > 0", paging);
    }

    /** The plans that keep files from scans, newest first. */
    public Page<PlanTrash> keeping(Paging paging) {
        return page("kept > 0", paging);
    }

    /** The plans that should have been purged, and whose owner could not be asked. */
    List<PlanTrash> overdue() {
        return page("""
                id = any (array(select plan_id from trash_deposits
                                where due_at is not null and problem is not null and moved_at + trash_for < now()))
                and files > 0
                """, new Paging(Paging.MAX_LIMIT, null)).items();
    }

    public Plan.Total total() {
        return Plan.Total.sum(byRoot(), root -> new Plan.Total(root.files(), root.bytes()));
    }

    List<RootTrash> byRoot() {
        return jdbc.sql("""
                select root, sum(files) as files, sum(bytes) as bytes,
                       count(*) filter (where files > 0 and problem is not null and moved_at + trash_for < now()) as overdue
                from trash_deposits as deposit,
                    lateral (select sum(trashed) as files, sum(trashed_bytes) as bytes from trash_bins where deposit_id = deposit.id) as bins
                where due_at is not null and (:unlimited or exists (select from plans where id = plan_id and %s))
                group by root
                """.formatted(PlanScope.REACHED))
                .params(Caller.limits().sqlParams())
                .query((row, number) -> new RootTrash(
                        SqlColumns.location(row, "root"),
                        row.getLong("files"),
                        row.getLong("bytes"),
                        row.getLong("overdue")))
                .list();
    }

    private Page<PlanTrash> page(String condition, Paging paging) {
        List<Map.Entry<Long, PlanTrash>> rows = jdbc.sql(PLANS + "where " + condition + " and " + PlanScope.REACHED
                        + " and seq < :before order by seq desc limit :rows")
                .params(Caller.limits().sqlParams())
                .param("before", paging.beforeNumber())
                .param("rows", paging.rows())
                .query((row, number) -> Map.entry(row.getLong("seq"), read(row)))
                .list();
        return paging.page(rows, Map.Entry::getKey).map(Map.Entry::getValue);
    }

    /** What the trash knows of a file that has left its place, unless the queue has deleted another of that name since. */
    Optional<Explanation> explain(Location file) {
        return jdbc.sql("""
                select file.state, changed_at, plan_id, moved_at + trash_for as purge_at,
                       coalesce((select reason from condemned_files where location = :location and reason is not null limit 1), '') as reason
                from trashed_files as file,
                    lateral (select * from trash_deposits where id = (select deposit_id from trash_bins where id = bin_id) offset 0) as deposit
                where location = :location and file.state in ('TRASHED', 'RESTORED', 'PURGED')
                  and not exists (select from condemned_files where location = :location and spared is null and not already_gone
                                  and (select done_at > changed_at and not trashed from deletion_batches where id = batch_id))
                order by changed_at desc limit 1
                """)
                .param("location", file.toString())
                .query((row, number) -> explanation(row))
                .optional();
    }

    private static Explanation explanation(ResultSet row) throws SQLException {
        Instant at = SqlColumns.instant(row, "changed_at");
        UUID plan = SqlColumns.uuid(row, "plan_id");
        String reason = row.getString("reason");
        return switch (TrashedFile.State.valueOf(row.getString("state"))) {
            case TRASHED ->
                new Explanation(
                        Explanation.State.DELETED,
                        "Deleted at %s by plan %s, which moved it to the trash. %s"
                                .formatted(at, plan, reason)
                                .strip(),
                        List.of(),
                        plan,
                        SqlColumns.instant(row, "purge_at"));
            case PURGED ->
                new Explanation(
                        Explanation.State.DELETED,
                        "Deleted by plan %s, and purged from the trash at %s. %s"
                                .formatted(plan, at, reason)
                                .strip(),
                        List.of(),
                        plan,
                        null);
            default ->
                new Explanation(
                        Explanation.State.UNKNOWN,
                        "Plan %s deleted it, and it was put back at %s.".formatted(plan, at),
                        List.of(),
                        plan,
                        null);
        };
    }

    private static PlanTrash read(ResultSet row) throws SQLException {
        return new PlanTrash(
                SqlColumns.uuid(row, "id"),
                row.getString("owner"),
                row.getString("subject"),
                row.getLong("files"),
                row.getLong("bytes"),
                SqlColumns.instantOrNull(row, "moved_at"),
                SqlColumns.instantOrNull(row, "purge_at"),
                row.getLong("restored"),
                row.getLong("restored_bytes"),
                row.getLong("purged"),
                row.getLong("purged_bytes"),
                row.getLong("deleted_outright"),
                row.getLong("kept"),
                row.getBoolean("undoable"),
                row.getObject("undo", UUID.class),
                row.getString("problem"));
    }
}
