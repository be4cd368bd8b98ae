package dev.custody.cleanup.trash;

import dev.custody.platform.database.SqlColumns;
import dev.custody.platform.database.SqlParams;
import dev.custody.storage.Root;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

@Repository
public class DepositStore {

    /** How long after its last file was moved a deposit is first looked at. */
    static final Duration FIRST_LOOK = Duration.ofSeconds(5);

    private final JdbcClient jdbc;

    DepositStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Has the plan's deposit in this root looked at soon, since a move may have left something there. Returns its id. */
    long open(UUID plan, Root root) {
        return jdbc.sql("""
                insert into trash_deposits (plan_id, root, moved_at, trash_for, due_at)
                values (:plan, :root, clock_timestamp(), :trashFor::interval, clock_timestamp() + :firstLook::interval)
                on conflict (plan_id, root) do update
                set trash_for = excluded.trash_for, due_at = excluded.due_at, closed_at = null
                returning id
                """)
                .param("plan", plan)
                .param("root", root.location().toString())
                .param("trashFor", root.trashFor().toString())
                .param("firstLook", FIRST_LOOK.toString())
                .query(Long.class)
                .single();
    }

    /** Starts a deposit's time anew. A try that moved nothing must not, or one stuck file would put off the purge for ever. */
    void noteArrival(Bin bin) {
        jdbc.sql("""
                update trash_deposits
                set moved_at = clock_timestamp(), due_at = clock_timestamp() + :firstLook::interval, closed_at = null
                where id = (select deposit_id from trash_bins where id = :bin)
                """)
                .param("bin", bin.id())
                .param("firstLook", FIRST_LOOK.toString())
                .update();
    }

    /** Those that still have a directory in the trash. */
    public List<Deposit> of(UUID plan) {
        return jdbc.sql(
                        "select *, moved_at + trash_for as purge_at from trash_deposits where plan_id = :plan and due_at is not null")
                .param("plan", plan)
                .query(DepositStore::read)
                .list();
    }

    /** When the last of the plan's open deposits became due or was doubted. It waits for a transaction that has made them due. */
    public Optional<Instant> lastQuestion(UUID plan) {
        return jdbc.sql("""
                select greatest(due_at, doubted_at) as arose_at
                from (select * from trash_deposits where plan_id = :plan and due_at is not null order by id for share) as open
                order by arose_at desc limit 1
                """)
                .param("plan", plan)
                .query((row, number) -> SqlColumns.instant(row, "arose_at"))
                .optional();
    }

    List<Deposit> in(Root root) {
        return jdbc.sql(
                        "select *, moved_at + trash_for as purge_at from trash_deposits where root = :root and due_at is not null")
                .param("root", root.location().toString())
                .query(DepositStore::read)
                .list();
    }

    Optional<Deposit> claim(Root root, UUID claim) {
        return jdbc.sql("""
                update trash_deposits set claim = :claim, claimed_at = now()
                where id = (select id from trash_deposits
                            where root = :root and due_at <= now() and unclaimed(claim, claimed_at)
                              and exists (select from roots where location = :root and frozen_reason is null)
                            order by due_at limit 1 for update skip locked)
                returning *, moved_at + trash_for as purge_at
                """)
                .param("root", root.location().toString())
                .param("claim", claim)
                .query(DepositStore::read)
                .optional();
    }

    /**
     * Ends a look at a deposit. A time that someone has set since the claim stands, since the look may have missed their cause.
     *
     * @param next null to close it
     */
    void finishLook(Deposit deposit, UUID claim, @Nullable Instant next, @Nullable String problem) {
        jdbc.sql("""
                update trash_deposits
                set claim = null, problem = :problem,
                    due_at = case when due_at = :seen then :next::timestamptz else due_at end,
                    closed_at = case when due_at = :seen and :next::timestamptz is null then now() end
                where id = :id and claim = :claim
                """)
                .param("id", deposit.id())
                .param("claim", claim)
                .param("seen", SqlParams.time(deposit.dueAt()))
                .param("next", SqlParams.time(next))
                .param("problem", problem)
                .update();
    }

    /** Has every open deposit of these owners' plans looked at now, and {@link #doubt doubts} it. It locks them in order, as an undo does. */
    public void makeDue(String... owners) {
        jdbc.sql("""
                update trash_deposits set due_at = clock_timestamp(), doubted_at = clock_timestamp()
                where due_at is not null
                  and id = any (array(select id from trash_deposits
                                      where due_at is not null and (select owner from plans where id = plan_id) = any (:owners)
                                      order by id for no key update))
                """).param("owners", owners).update();
    }

    /** Keeps the plan's files from a purge that rests on an answer which their owner began before now. */
    public void doubt(UUID plan) {
        jdbc.sql("""
                update trash_deposits set doubted_at = clock_timestamp()
                where id = any (array(select id from trash_deposits where plan_id = :plan order by id for no key update))
                """).param("plan", plan).update();
    }

    /** Waits for a purge that has begun, and keeps the next from beginning until the transaction ends. */
    public void lock(UUID plan) {
        jdbc.sql("select id from trash_deposits where plan_id = :plan order by id for no key update")
                .param("plan", plan)
                .query()
                .listOfRows();
    }

    /** A closed one is included, since a late move can open it again. */
    public void setHeld(UUID plan, boolean held) {
        jdbc.sql("""
                update trash_deposits set held = :held, due_at = case when due_at is not null then clock_timestamp() end
                where id = any (array(select id from trash_deposits where plan_id = :plan order by id for no key update))
                """).param("plan", plan).param("held", held).update();
    }

    /** Keeps an undo from starting until the transaction ends. False if one has, the deposit was doubted since it was read, or the root is paused or frozen. */
    boolean lockForPurge(Deposit deposit) {
        return jdbc.sql("""
                select not held and doubted_at is not distinct from :seen::timestamptz
                       and exists (select from roots where location = root and not paused and frozen_reason is null)
                from trash_deposits where id = :id for share
                """)
                .param("id", deposit.id())
                .param("seen", SqlParams.time(deposit.doubtedAt()))
                .query(Boolean.class)
                .single();
    }

    /** The root's setting also holds for what its trash has already. */
    void applySetting(Root root) {
        jdbc.sql("""
                update trash_deposits set trash_for = :trashFor::interval, due_at = clock_timestamp()
                where root = :root and due_at is not null and trash_for <> :trashFor::interval
                """)
                .param("root", root.location().toString())
                .param("trashFor", root.trashFor().toString())
                .update();
    }

    private static Deposit read(ResultSet row, int number) throws SQLException {
        return new Deposit(
                row.getLong("id"),
                SqlColumns.uuid(row, "plan_id"),
                SqlColumns.location(row, "root"),
                SqlColumns.instant(row, "moved_at"),
                SqlColumns.instant(row, "purge_at"),
                row.getBoolean("held"),
                SqlColumns.instant(row, "due_at"),
                SqlColumns.instantOrNull(row, "doubted_at"));
    }
}
