package dev.custody.iceberg;

import static java.util.stream.Collectors.toMap;

import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.TestDatabase;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.jdbc.JdbcCatalog;

/** The catalogs that the tests of one JVM share, as their writers see them. */
public final class Lake {

    public static final String JDBC = "lake";
    public static final String REST = "rest";
    public static final String SECRET = "sesame-of-the-lake";

    public static final WriterIO IO = new WriterIO(Fixtures.s3());

    private static final TestDatabase DATABASE = TestDatabase.create();
    private static final Map<String, JdbcCatalog> CATALOGS =
            new ConcurrentHashMap<>(Map.of(JDBC, open(JDBC, jdbc()), REST, open(REST, jdbc())));

    public static final RestCatalogServer REST_SERVER = new RestCatalogServer(catalog(REST));

    /** Gives the shared server these catalogs. */
    public static final class Catalogs implements Server.SharedSettings {
        @Override
        public Map<String, String> get() {
            return settings();
        }
    }

    private Lake() {}

    /** Two catalogs that work, and two that never answer well and have a secret in their settings. */
    public static Map<String, String> settings() {
        TestDatabase down = TestDatabase.create();
        down.setReachable(false);
        Map<String, String> settings = new HashMap<>();
        Map.of(
                        JDBC,
                        jdbc(),
                        REST,
                        Map.of("type", "rest", "uri", REST_SERVER.uri().toString(), "snapshot-loading-mode", "refs"),
                        "down",
                        Map.of("type", "jdbc", "uri", down.url() + "?password=" + SECRET, "warehouse", "/unused"),
                        "astray",
                        Map.of("type", "rest", "uri", REST_SERVER.uri() + "/" + SECRET, "token", SECRET))
                .forEach((name, properties) -> properties.forEach(
                        (key, value) -> settings.put("custody.iceberg.catalogs." + name + "." + key, value)));
        return settings;
    }

    public static void postponeHealing() {
        postponeHealing(Server.shared());
    }

    /** Keeps a server from looking at the plans that are in the trash now. Each look reads the tables that have changed. */
    public static void postponeHealing(Server server) {
        server.jdbc().sql("""
                update trash_deposits set due_at = now() + interval '1 day'
                where due_at is not null and plan_id in (select id from plans where owner = 'iceberg')
                """).update();
        server.runChores("trash-*");
    }

    public static JdbcCatalog catalog(String name) {
        return CATALOGS.get(name);
    }

    /** Adds a JDBC catalog in a database of its own, for a test that must know all its tables. Returns its properties. */
    public static Map<String, String> addCatalog(String name) {
        Map<String, String> properties = new HashMap<>(jdbc());
        properties.put("uri", TestDatabase.create().url());
        CATALOGS.put(name, open(name, properties));
        return properties;
    }

    public static Map<String, String> settingsOf(String catalog, Map<String, String> properties) {
        return properties.entrySet().stream()
                .collect(toMap(
                        entry -> "custody.iceberg.catalogs." + catalog + "." + entry.getKey(), Map.Entry::getValue));
    }

    private static JdbcCatalog open(String name, Map<String, String> properties) {
        JdbcCatalog catalog = new JdbcCatalog(unused -> IO, null, true);
        catalog.initialize(name, properties);
        catalog.createNamespace(Namespace.of("db"));
        return catalog;
    }

    public static Map<String, String> jdbc() {
        return Map.of(
                "type",
                "jdbc",
                "uri",
                DATABASE.url(),
                "jdbc.user",
                DATABASE.settings().get("spring.datasource.username"),
                "jdbc.password",
                DATABASE.settings().get("spring.datasource.password"),
                "jdbc.schema-version",
                "V1",
                "warehouse",
                "/unused");
    }
}
