package dev.custody.flink.kubernetes;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.flink.Deployments;
import dev.custody.flink.MockCluster;
import dev.custody.flink.MockJob;
import dev.custody.flink.watch.Watcher;
import dev.custody.storage.Location;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.KubeApiServer;
import dev.custody.testkit.server.Server;
import dev.custody.testkit.server.ServerBuilder;
import dev.custody.testkit.server.TestDatabase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** A real API server, and Custody with the rights that the manual gives it. No operator runs, so a test does that one's part. */
final class Kube implements AutoCloseable {
    /** Counts every job as ended and retires it, as far as anything allows. */
    static final String RUTHLESS = "{'minAge': '0s', 'idleFor': '1ms', 'retireAfter': '1ms'}";

    static final String BINDING = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/custody";
    private static final String GROUP = "/apis/flink.apache.org/v1beta1";

    final KubeApiServer kubernetes = KubeApiServer.start();
    final Ingress ingress = new Ingress();
    final Location root = Location.of(Fixtures.directory());
    final ServerBuilder node;
    final Server server;
    final Api api;
    private final List<Resource> made = new ArrayList<>();

    Kube(Map<String, String> settings, String... heldChores) {
        namespace("custody");
        kubernetes
                .apply(
                        "/api/v1/namespaces/custody/serviceaccounts/custody",
                        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: custody}}")
                .ok();
        Path kubeconfig = kubernetes.kubeconfig(kubernetes.token("custody", "custody"));
        node = Server.builder()
                .with(TestDatabase.create().settings())
                .with(Fixtures.root("disk", root, true))
                .with(Map.of(
                        "custody.flink.kubernetes.enabled", "true",
                        "custody.flink.kubernetes.kubeconfig", kubeconfig.toString(),
                        "custody.flink.kubernetes.url", ingress.template()))
                .with(settings)
                .holdingChores(heldChores);
        server = node.start();
        api = server.api();
    }

    /** Applies the YAML of docs/kubernetes.md. */
    void grantRights() {
        try {
            String[] objects = Pattern.compile("(?s)```yaml\n(apiVersion: rbac.*?)```")
                    .matcher(Files.readString(Path.of("../../docs/kubernetes.md")))
                    .results()
                    .findFirst()
                    .orElseThrow()
                    .group(1)
                    .split("---\n");
            kubernetes.apply(BINDING.replace("binding", ""), objects[0]).ok();
            kubernetes.apply(BINDING, objects[1]).ok();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void installCrds() {
        for (String kind : List.of("FlinkDeployment", "FlinkSessionJob")) {
            String name = plural(kind) + ".flink.apache.org";
            kubernetes
                    .apply("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + name, """
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: %s}
                    spec:
                      group: flink.apache.org
                      scope: Namespaced
                      names: {kind: %s, plural: %s}
                      versions:
                        - name: v1beta1
                          served: true
                          storage: true
                          subresources: {status: {}}
                          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
                    """.formatted(
                                    name, kind, plural(kind)))
                    .ok();
        }
    }

    void awaitReadable() {
        await("a list").until(() -> server.bean(Discovery.class).refresh().isEmpty());
    }

    /** Does at once what the watch would. */
    void list() {
        assertThat(server.bean(Discovery.class).refresh()).isEmpty();
    }

    /** A FlinkDeployment that does not exist yet. */
    Resource cluster(String namespace, String name) {
        return new Resource("FlinkDeployment", namespace, name);
    }

    Resource sessionJob(String namespace, String name) {
        return new Resource("FlinkSessionJob", namespace, name);
    }

    JsonNode scan(String deployment, Object request) {
        JsonNode scan =
                api.post("/flink/deployments/" + deployment + "/scans", request).expect(202);
        return api.get("/cleanup/plans/" + api.result(scan).get("plan").asString())
                .ok();
    }

    JsonNode apply(JsonNode plan) {
        return api.result(api.post("/cleanup/plans/" + plan.get("id").asString() + "/apply")
                .expect(202));
    }

    /** Leaves no resource, no deployment, and no directory that would count in the next test's scans. */
    void reset() {
        made.forEach(resource -> {
            kubernetes.delete(resource.path);
            resource.flink.close();
        });
        made.clear();
        ingress.jobManagers.clear();
        list();
        api.items("/flink/deployments")
                .forEach(deployment -> api.delete(
                                "/flink/deployments/" + deployment.get("name").asString())
                        .ok());
        server.jdbc().sql("delete from flink_resources").update();
        server.jdbc().sql("delete from flink_known_directories").update();
    }

    private void namespace(String name) {
        kubernetes
                .apply(
                        "/api/v1/namespaces/" + name,
                        "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}")
                .ok();
    }

    private static String plural(String kind) {
        return kind.toLowerCase(Locale.ROOT) + "s";
    }

    @Override
    public void close() {
        made.forEach(resource -> resource.flink.close());
        server.close();
        ingress.close();
        kubernetes.close();
    }

    /** In its JSON, {@code '} stands for {@code "}. */
    final class Resource {
        final String deployment;
        final MockCluster flink = new MockCluster();
        private final String kind;
        private final String namespace;
        private final String name;
        private final String path;

        private Resource(String kind, String namespace, String name) {
            this.kind = kind;
            this.namespace = namespace;
            this.name = name;
            deployment = namespace + "_" + name;
            path = GROUP + "/namespaces/" + namespace + "/" + plural(kind) + "/" + name;
            made.add(this);
        }

        Resource create(String spec, Object... values) {
            return apply("{custody: \"yes\"}", spec.formatted(values));
        }

        Resource createUnselected(String spec, Object... values) {
            return apply("{}", spec.formatted(values));
        }

        private Resource apply(String labels, String spec) {
            namespace(namespace);
            kubernetes.apply(path, """
                            {apiVersion: flink.apache.org/v1beta1, kind: %s, metadata: {name: %s, labels: %s}, spec: %s}
                            """.formatted(kind, name, labels, spec)).ok();
            return this;
        }

        /** Creates it with these directories, starts its JobManager, and has Custody list it. */
        Resource deploy(Location checkpoints, Location savepoints) {
            create(
                    "{'flinkConfiguration': {'state.checkpoints.dir': '%s', 'state.savepoints.dir': '%s'}}",
                    checkpoints, savepoints);
            serveFrom(flink.url());
            list();
            return this;
        }

        Resource patch(String json, Object... values) {
            return merge(path, json.formatted(values));
        }

        Resource status(String json, Object... values) {
            return merge(path + "/status", "{'status': " + json.formatted(values) + "}");
        }

        private Resource merge(String target, String json) {
            kubernetes
                    .send("PATCH", target, "application/merge-patch+json", json.replace('\'', '"'))
                    .ok();
            return this;
        }

        void delete() {
            shutDown();
            kubernetes.delete(path).ok();
        }

        void serveFrom(String url) {
            ingress.jobManagers.put(namespace + "/" + name, url);
        }

        void shutDown() {
            ingress.jobManagers.remove(namespace + "/" + name);
        }

        /** Has its cluster list the job, and Custody see that. */
        MockJob report(MockJob job) {
            flink.jobs.put(job.id, job);
            look();
            return job;
        }

        /** Has its cluster prove the job's end. */
        void reportEnded(MockJob job) {
            flink.highlyAvailable = false;
            report(job).end("CANCELED");
            await("the end to be proven").until(() -> {
                look();
                return api.items("/jobs?externalId=" + job.id).stream()
                        .anyMatch(record -> record.get("pipeline").asString().startsWith(deployment)
                                && record.path("endReason").asString("").contains("certain"));
            });
        }

        void look() {
            server.bean(Watcher.class).look(server.bean(Deployments.class).get(deployment));
        }

        Api.Answer cluster() {
            return api.get("/flink/deployments/" + deployment + "/cluster");
        }

        JsonNode record() {
            return api.items("/flink/resources").stream()
                    .filter(record -> record.get("namespace").asString().equals(namespace)
                            && record.get("name").asString().equals(name))
                    .findFirst()
                    .orElseThrow();
        }

        String state() {
            return record().get("state").asString();
        }
    }
}
