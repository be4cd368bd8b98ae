package dev.custody.cleanup.trash;

import static dev.custody.testkit.Patience.await;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.cleanup.Explanation;
import dev.custody.cleanup.FileOwner;
import dev.custody.cleanup.Plan;
import dev.custody.cleanup.PlanFile;
import dev.custody.cleanup.Plans;
import dev.custody.cleanup.Verdict;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.Roots;
import dev.custody.storage.Store;
import dev.custody.storage.StoredFile;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.TestDatabase;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A server with one root, whose only owner of files believes whatever the test tells it. The test runs the trash's keeper. */
public final class Site implements AutoCloseable {

    final Location root;
    final Location trash;
    final Set<Location> needed = ConcurrentHashMap.newKeySet();
    volatile boolean ownerIsDown;

    /** Each runs once, after the owner has made up its mind and before it answers. */
    final Queue<Runnable> duringAnswers = new ConcurrentLinkedQueue<>();

    public Server server;
    public Api api;

    public Site(Location root) {
        this.root = root;
        this.trash = root.resolve("_custody/trash");
    }

    public Site start(TestDatabase database, Map<String, String> more) {
        server = Server.builder()
                .with(database.settings())
                .with(Fixtures.root("state", root, true))
                .with(more)
                .withBean(new Owner(this))
                .holdingChores("trash-state")
                .start();
        api = server.api();
        return this;
    }

    /** Writes files with their own names for content. A {@code _metadata} goes first, as Flink's does. */
    public Deleted plan(String... names) {
        Location directory = root.resolve(Fixtures.unique("job"));
        List<Location> files = Stream.of(names)
                .map(name -> Storage.write(directory.resolve(name), name))
                .toList();
        return new Deleted(scan(directory), directory, files);
    }

    public String scan(Location directory) {
        Store store = server.bean(Roots.class).storeOf(directory);
        Plans.Subject subject = new Plans.Subject("test", directory.name(), directory.name(), List.of(directory));
        Plan plan = server.bean(Plans.class).write(subject, Map.of(), writer -> {
            try (Stream<StoredFile> files = store.list(directory)) {
                files.forEach(file -> writer.add(
                        PlanFile.of(file, Verdict.ORPHAN, "The test says so."),
                        file.location().name().equals("_metadata") ? 0 : 1,
                        directory));
            }
        });
        return "/cleanup/plans/" + plan.id();
    }

    public Deleted delete(String... names) {
        Deleted deleted = plan(names);
        run(deleted.plan + "/apply");
        return deleted;
    }

    public JsonNode run(String route) {
        return api.result(api.post(route).expect(202));
    }

    /** Lets time pass for one plan's trash, and has the keeper do what is then due. */
    void after(String time, Deleted deleted) {
        server.jdbc().sql("""
                update trashed_files set changed_at = changed_at - :time::interval
                where bin_id in (select bin.id from trash_bins as bin join trash_deposits as deposit on deposit.id = deposit_id where plan_id = :plan);
                update trash_deposits set moved_at = moved_at - :time::interval, due_at = due_at - :time::interval where plan_id = :plan
                """).param("time", time).param("plan", deleted.id()).update();
        server.runChores("trash-state");
    }

    void awaitNoTraceOf(Deleted deleted, String name) {
        await("the trash to be rid of " + name).ignoreExceptions().until(() -> {
            after("5 seconds", deleted);
            return Storage.list(trash).stream()
                    .noneMatch(file -> Storage.read(file).contains(name));
        });
    }

    /** Does what a node does that has lost its claim on a batch, and has yet to learn of that. */
    void moveWithoutClaim(Deleted deleted) {
        Root state = server.bean(Roots.class).containing(root).orElseThrow();
        List<StoredFile> files =
                List.copyOf(state.store().statAll(deleted.files).values());
        server.bean(TrashMoves.class).move(state, deleted.id(), 1, files, () -> true);
    }

    JsonNode trashOf(Deleted deleted) {
        return api.get(deleted.plan + "/trash").ok();
    }

    JsonNode explain(Location file) {
        return api.get("/files?location=" + file).ok();
    }

    /** The files in the trash that have this content. */
    List<Location> copiesOf(String content) {
        return Storage.list(trash).stream()
                .filter(file -> Storage.read(file).equals(content))
                .toList();
    }

    @Override
    public void close() {
        server.close();
    }

    public record Deleted(String plan, Location directory, List<Location> files) {

        public UUID id() {
            return UUID.fromString(plan.substring(plan.lastIndexOf('/') + 1));
        }

        Location file(int index) {
            return files.get(index);
        }

        void assertWhole() {
            assertThat(Storage.list(directory)).containsExactlyInAnyOrderElementsOf(files);
            files.forEach(file -> assertThat(Storage.read(file)).isEqualTo(directory.relativize(file)));
        }
    }

    private record Owner(Site site) implements FileOwner {

        @Override
        public String name() {
            return "test";
        }

        @Override
        public Optional<Explanation> explain(Location file) {
            return Optional.empty();
        }

        @Override
        public Proof recheck(Plan plan) {
            return orphans -> Map.of();
        }

        @Override
        public Needs reconsider(Plan plan) {
            if (site.ownerIsDown) {
                throw Problem.unavailable("CATALOG_UNAVAILABLE", "The catalog is down.");
            }
            Set<Location> needed = Set.copyOf(site.needed);
            Optional.ofNullable(site.duringAnswers.poll()).ifPresent(Runnable::run);
            return trashed -> trashed.stream()
                    .map(StoredFile::location)
                    .filter(needed::contains)
                    .collect(toMap(file -> file, file -> "A job needs it."));
        }

        @Override
        public Map<String, Object> undone(Plan plan) {
            return Map.of("listedAgain", plan.subject());
        }
    }
}
