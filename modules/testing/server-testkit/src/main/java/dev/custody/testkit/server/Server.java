package dev.custody.testkit.server;

import static dev.custody.testkit.Patience.await;
import static java.util.stream.Collectors.toMap;

import com.google.common.base.Suppliers;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.custody.platform.work.Chores;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.util.PatternMatchUtils;

/**
 * Custody in this JVM, on real Postgres, with the product's settings and whichever modules are on the class path. Tests use
 * {@link #shared()} unless they need settings, beans or a database of their own.
 */
public final class Server implements AutoCloseable {

    /** The shared server's writable roots {@code disk} and {@code s3}, and its read-only root {@code archive}. */
    public static final Location DISK = Location.of(Fixtures.directory());

    public static final Location S3 = Fixtures.s3().newBucket();
    public static final Location READ_ONLY = Fixtures.s3().newBucket();

    private static final Supplier<Server> SHARED = Suppliers.memoize(Server::startShared);

    /** A node that stopped less long before another started counts as that one's peer. */
    private static final Duration RESTART = Duration.ofSeconds(2);

    private static volatile Instant lastStop = Instant.EPOCH;

    /** A service through which a module's fixtures add to the settings of the shared server. */
    public interface SharedSettings extends Supplier<Map<String, String>> {}

    private final ConfigurableApplicationContext context;

    Server(ConfigurableApplicationContext context) {
        this.context = context;
    }

    public static Server shared() {
        return SHARED.get();
    }

    public static ServerBuilder builder() {
        return new ServerBuilder();
    }

    /** Without a database in the settings, it starts an embedded one of its own, as the product does. */
    public static Server start(List<Map<String, String>> settings) {
        ServerBuilder server = builder();
        settings.forEach(server::with);
        return server.start();
    }

    private static Server startShared() {
        ServerBuilder server = builder()
                .with(TestDatabase.create().settings())
                .with(Fixtures.root("disk", DISK, true))
                .with(Fixtures.root("s3", S3, true))
                .with(Fixtures.root("archive", READ_ONLY, false));
        ServiceLoader.load(SharedSettings.class).forEach(more -> server.with(more.get()));
        return server.start();
    }

    /**
     * Does now what these chores would do in time, whether or not they are held, and returns when none has work that is due.
     * They run in the order given, and {@code *} in a name stands for anything.
     */
    public void runChores(String... names) {
        for (String name : names) {
            bean(Chores.class).runByHand(chore -> PatternMatchUtils.simpleMatch(name, chore));
        }
    }

    /** Waits until each ended job has its file in {@code persist-dir}. */
    public void awaitJobRecords() {
        await("every ended job to be written")
                .until(jdbc().sql("select count(*) from sweep_barriers").query(Long.class)::single, left -> left == 0);
    }

    /** The details of a subject's alerts by type, after a check. */
    public Map<String, String> alertsOf(String subject) {
        runChores("alerts");
        return api().items("/alerts?subject=" + subject).stream()
                .collect(toMap(
                        alert -> alert.get("type").asString(),
                        alert -> alert.get("detail").asString(),
                        String::concat));
    }

    public Api api() {
        return new Api(context.getEnvironment().getRequiredProperty("local.server.port", Integer.class));
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public <T> Collection<T> beans(Class<T> type) {
        return context.getBeansOfType(type).values();
    }

    /** For moving a deadline instead of waiting for it. */
    public JdbcClient jdbc() {
        return bean(JdbcClient.class);
    }

    @Override
    public void close() {
        context.close();
        lastStop = Instant.now();
    }

    /** A warm JVM can start a node faster than any process, which would then leave work to the node that it replaces. */
    static void outlastLastStop() {
        Uninterruptibles.sleepUninterruptibly(Duration.between(Instant.now(), lastStop.plus(RESTART)));
    }
}
