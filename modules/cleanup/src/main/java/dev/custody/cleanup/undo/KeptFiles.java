package dev.custody.cleanup.undo;

import static java.util.stream.Collectors.toMap;

import dev.custody.platform.database.SqlColumns;
import dev.custody.platform.database.SqlParams;
import dev.custody.storage.Location;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** What a person has put back. No scan calls it an orphan, and the queue spares it, until it is released. */
@Repository
public class KeptFiles {

    private final JdbcClient jdbc;

    KeptFiles(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    public void add(UUID plan, List<Location> files) {
        jdbc.sql("""
                with added as (
                    insert into kept_files (plan_id, location) select :plan, * from unnest(:locations)
                    on conflict do nothing returning 1)
                update plans set kept = kept + (select count(*) from added) where id = :plan
                """)
                .param("plan", plan)
                .param("locations", SqlParams.texts(files, file -> file))
                .update();
    }

    /** Those of the files that are kept, each with a sentence that says so. */
    public Map<Location, String> among(Collection<Location> files) {
        if (files.isEmpty()) {
            return Map.of();
        }
        return withReasons(jdbc.sql("""
                select wanted, plan_id from unnest(:locations) as wanted,
                    lateral (select plan_id from kept_files where location = wanted limit 1) as found
                """).param("locations", SqlParams.texts(files, file -> file)));
    }

    /** The same for the files of a batch on the queue. Mostly nothing at all is kept, and then none is looked up. */
    public Map<Location, String> inBatch(long batch) {
        return withReasons(jdbc.sql("""
                select file.location as wanted, plan_id from condemned_files as file,
                    lateral (select plan_id from kept_files where location = file.location limit 1) as found
                where batch_id = :batch and (select min(location) from kept_files) is not null
                """).param("batch", batch));
    }

    private static Map<Location, String> withReasons(JdbcClient.StatementSpec statement) {
        return statement
                .query((row, number) -> Map.entry(
                        SqlColumns.location(row, "wanted"),
                        "It was put back after plan %s, and is kept until that plan's files are released."
                                .formatted(row.getString("plan_id"))))
                .list()
                .stream()
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue, (one, other) -> one));
    }

    /** The kept files whose names end like this, each with a plan that keeps it. */
    public Map<Location, UUID> endingWith(String suffix) {
        return jdbc
                .sql("select location, plan_id from kept_files where right(location, length(:suffix)) = :suffix")
                .param("suffix", suffix)
                .query((row, number) ->
                        Map.entry(SqlColumns.location(row, "location"), SqlColumns.uuid(row, "plan_id")))
                .list()
                .stream()
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue, (one, other) -> one));
    }

    /** The owner's plans for this scope that keep any file. */
    public List<UUID> plansOf(String owner, String scope) {
        return jdbc.sql("select id from plans where kept > 0 and owner = :owner and scope = :scope")
                .param("owner", owner)
                .param("scope", scope)
                .query((row, number) -> SqlColumns.uuid(row, "id"))
                .list();
    }

    /** Returns how many files the plan kept. */
    public long release(UUID plan) {
        return jdbc.sql("""
                with released as (delete from kept_files where plan_id = :plan returning 1),
                     counted as (update plans set kept = 0 where id = :plan)
                select count(*) from released
                """).param("plan", plan).query(Long.class).single();
    }

    public void releaseBelow(Location directory) {
        // '0' is the character after '/', so the range holds exactly the files in the directory.
        jdbc.sql("""
                        with released as (
                            delete from kept_files where location >= :directory || '/' and location < :directory || '0'
                            returning plan_id)
                        update plans set kept = kept - (select count(*) from released where plan_id = plans.id)
                        where id = any (array(select distinct plan_id from released))
                        """).param("directory", directory.toString()).update();
    }
}
