package dev.custody.flink.deployment;

import dev.custody.flink.Deployment;
import dev.custody.flink.FlinkSettings;
import dev.custody.flink.cluster.ClusterAccess;
import dev.custody.flink.cluster.ClusterClient;
import dev.custody.flink.cluster.ClusterException;
import dev.custody.flink.cluster.Connections;
import dev.custody.flink.cluster.FlinkJson;
import dev.custody.platform.database.SqlColumns;
import dev.custody.platform.database.SqlParams;
import dev.custody.platform.secret.SecretCipher;
import dev.custody.platform.secret.SecretColumn;
import dev.custody.platform.work.Ability;
import dev.custody.platform.work.Node;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** How to reach each deployment's cluster, when to ask it next, and how asking has gone. */
@Repository
public class ClusterStore {

    /** @param headers encrypted */
    private record Endpoint(
            String url, @Nullable String headers, @Nullable String certificates) {}

    private static final Duration LONGEST_BACKOFF = Duration.ofMinutes(1);

    /**
     * Some directories are stored as Flink spells them, and a node without their root may lack the settings to read that. So
     * they are also compared by what all spellings share: an S3 bucket, an Azure container and account, or just being on HDFS.
     */
    private static final String STORE_SPELLING = "(s3)[ap]?:|(hdfs):(?://[^/]*)?|(?:abfs|wasb)s?:(//[^/.:]+)[^/]*";

    private static final String SHARED_BY_SPELLINGS = "\\1\\2\\3:";

    private final JdbcClient jdbc;
    private final Connections connections;
    private final SecretCipher cipher;

    ClusterStore(JdbcClient jdbc, FlinkSettings settings, SecretCipher cipher) {
        this.jdbc = jdbc;
        this.cipher = cipher;
        this.connections = new Connections(settings.requestTimeout());
    }

    @Bean
    static SecretColumn flinkHeaders() {
        return new SecretColumn(
                "flink_clusters",
                "deployment_id",
                "headers",
                "(select 'Flink deployment ' || name from flink_deployments where id = deployment_id)");
    }

    /**
     * The address is read together with the headers, so that the headers for a new address never go to the old address.
     *
     * @throws ClusterException if no node can decrypt the headers
     */
    public Optional<ClusterClient> clientOf(Deployment deployment) {
        return endpoint(deployment.name())
                .filter(endpoint -> endpoint.url().equals(deployment.url()))
                .map(endpoint -> new ClusterClient(endpoint.url(), access(endpoint, this::decryptToSend), connections));
    }

    /** Empty also if the deployment has no cluster, or the cluster does not answer. */
    public <T> Optional<T> askQuietly(Deployment deployment, Function<ClusterClient, Optional<T>> question) {
        try {
            return clientOf(deployment).flatMap(question);
        } catch (ClusterException e) {
            return Optional.empty();
        }
    }

    /**
     * What a PUT keeps of the deployment's stored headers and certificates, which is nothing if its address is no longer this one.
     *
     * @param keepHeaders false if they are being replaced, which needs no key
     */
    public ClusterAccess accessFor(String deployment, @Nullable String url, boolean keepHeaders) {
        Optional<Endpoint> stored = endpoint(deployment);
        stored.ifPresent(endpoint -> cipher.deferIfLackingKey(endpoint.headers()));
        return stored.filter(endpoint -> endpoint.url().equals(url))
                .map(endpoint -> keepHeaders
                        ? access(endpoint, headers -> cipher.decryptToKeep("headers", headers))
                        : new ClusterAccess(Map.of(), endpoint.certificates()))
                .orElse(ClusterAccess.OPEN);
    }

    private Optional<Endpoint> endpoint(String deployment) {
        return jdbc.sql(
                        "select * from flink_clusters join flink_deployments on id = deployment_id where name = :name and url is not null")
                .param("name", deployment)
                .query((row, number) ->
                        new Endpoint(row.getString("url"), row.getString("headers"), row.getString("certificates")))
                .optional();
    }

    public void put(Deployment deployment, ClusterAccess access) {
        ObjectNode headers = FlinkJson.object();
        access.headers().forEach(headers::put);
        on(deployment, """
                insert into flink_clusters (deployment_id, headers, header_names, certificates)
                values (:deployment, :headers, :names, :certificates)
                on conflict (deployment_id) do update
                set headers = excluded.headers, header_names = excluded.header_names, certificates = excluded.certificates,
                    due_at = now(), claim = null
                """)
                .param("headers", headers.isEmpty() ? null : cipher.encrypt(headers.toString()))
                .param("names", access.headers().keySet().toArray(String[]::new))
                .param("certificates", access.certificates())
                .update();
    }

    /** Call this only when the address changes. A disposal goes by how long a cluster has been silent, and a repeated PUT must not change that. */
    public void forgetAnswers(Deployment deployment) {
        on(deployment, """
                update flink_clusters set failures = 0, fault = null, answered_at = null, answering_since = null
                where deployment_id = :deployment
                """).update();
    }

    /**
     * Claims deployments that are due and have a cluster, archives or job results to watch, and returns their ids. A deployment
     * with a directory or a key that this node lacks is left to a node that has it.
     */
    public List<Long> claim(UUID claim, Node node, int limit) {
        return jdbc.sql("""
                with rough as (
                    select array(select regexp_replace(lower(ability), :spelling, :shared)
                                 from unnest(:abilities::text[]) as ability) as own,
                           array(select regexp_replace(lower(ability), :spelling, :shared)
                                 from unnest(peer_abilities(:node)) as ability) as peers),
                due as (
                    select id from flink_clusters join flink_deployments on id = deployment_id
                    where due_at <= now() and unclaimed(claim, claimed_at)
                      and (key_needed(headers) <> all (:abilities)
                           and key_needed(headers) = any (peer_abilities(:node))) is not true
                      and (num_nonnulls(url, archive_directory, job_result_directory) > 0
                           or exists (select from flink_learned_directories
                                      where deployment_id = id and kind in ('ARCHIVE', 'JOB_RESULTS')))
                      and not exists (
                          select from unnest(directories || array[savepoint_directory, archive_directory, job_result_directory]
                                             || array(select location from flink_learned_directories
                                                      where deployment_id = id and refusal is null))
                                          as directory,
                                      lateral (select :read || directory || '/') as given (need),
                                      regexp_replace(lower(need), :spelling, :shared) as rough_need, rough
                          where (not need ^@ any (:abilities) and need ^@ any (peer_abilities(:node)))
                             or (not rough_need ^@ any (rough.own) and rough_need ^@ any (rough.peers)))
                    order by due_at limit :limit for no key update of flink_clusters skip locked)
                update flink_clusters set claim = :claim, claimed_at = now()
                where deployment_id = any (array(select id from due))
                returning deployment_id
                """)
                .param("claim", claim)
                .param("read", Ability.READ)
                .param("spelling", STORE_SPELLING)
                .param("shared", SHARED_BY_SPELLINGS)
                .param("abilities", node.abilities())
                .param("node", node.id())
                .param("limit", limit)
                .query((row, number) -> row.getLong("deployment_id"))
                .list();
    }

    /** Ends the claim and sets the next look. The wait doubles with each failure in a row. */
    public void postpone(Deployment deployment, UUID claim) {
        on(deployment, """
                update flink_clusters
                set claim = null,
                    due_at = now() + greatest(:poll::interval, least(:poll::interval * 2 ^ least(failures, 10), :longest::interval))
                where deployment_id = :deployment and claim = :claim
                """)
                .param("claim", claim)
                .param("poll", SqlParams.text(deployment.pollInterval()))
                .param("longest", SqlParams.text(LONGEST_BACKOFF))
                .update();
    }

    /**
     * Returns since when the cluster has answered with no gap that could hide a restart, or empty if the address has changed. The
     * failure of a look that began later stands.
     */
    public Optional<Instant> recordAnswer(Deployment deployment, Instant lookBegan, JsonNode config) {
        return afterLook(deployment, lookBegan, """
                update flink_clusters
                set failures = case when looked_at > :began then failures else 0 end,
                    fault = case when looked_at > :began then fault end,
                    looked_at = greatest(looked_at, :began), config = :config, answered_at = now(),
                    answering_since = coalesce(
                        case when failures = 0 and answered_at > now() - :gap::interval then answering_since end, now())
                where deployment_id = :deployment and (select url from flink_deployments where id = :deployment) = :url
                returning answering_since
                """)
                .param("config", config.toString())
                .param(
                        "gap",
                        SqlParams.text(deployment.pollInterval().multipliedBy(2).plusSeconds(30)))
                .query((row, number) -> SqlColumns.instant(row, "answering_since"))
                .optional();
    }

    /**
     * A request can hang until after the deployment has got another address. Its failure is then not recorded. If it hangs until
     * a later look has been answered, it only counts as a gap in the answers.
     */
    public void recordFailure(Deployment deployment, Instant lookBegan, String fault) {
        afterLook(deployment, lookBegan, """
                update flink_clusters
                set failures = case when looked_at > :began and failures = 0 then 0 else failures + 1 end,
                    fault = case when looked_at > :began then fault else :fault end,
                    looked_at = greatest(looked_at, :began), answering_since = null
                where deployment_id = :deployment and (select url from flink_deployments where id = :deployment) = :url
                """).param("fault", fault).update();
    }

    private JdbcClient.StatementSpec afterLook(Deployment deployment, Instant began, String sql) {
        return on(deployment, sql).param("url", deployment.url()).param("began", SqlParams.time(began));
    }

    public Optional<JsonNode> config(Deployment deployment) {
        return on(
                        deployment,
                        "select config from flink_clusters where deployment_id = :deployment and config is not null")
                .query(String.class)
                .optional()
                .map(FlinkJson::parse);
    }

    private JdbcClient.StatementSpec on(Deployment deployment, String sql) {
        return jdbc.sql(sql).param("deployment", deployment.id());
    }

    private static ClusterAccess access(Endpoint endpoint, UnaryOperator<String> decryption) {
        Map<String, String> headers = new TreeMap<>();
        if (endpoint.headers() != null) {
            FlinkJson.parse(decryption.apply(endpoint.headers()))
                    .forEachEntry((name, value) -> headers.put(name, value.asString()));
        }
        return new ClusterAccess(headers, endpoint.certificates());
    }

    private String decryptToSend(String headers) {
        cipher.deferIfLackingKey(headers);
        return cipher.decrypt(headers).orElseThrow(() -> new ClusterException(ClusterException.UNREADABLE_HEADERS));
    }
}
