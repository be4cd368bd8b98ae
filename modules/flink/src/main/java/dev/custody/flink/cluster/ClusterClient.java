package dev.custody.flink.cluster;

import static dev.custody.platform.work.Background.await;

import dev.custody.flink.LearnedDirectory.Purpose;
import dev.custody.flink.cluster.Connections.Answer;
import dev.custody.flink.text.MessageText;
import dev.custody.storage.Location;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** A JobManager's REST API. Each call has a deadline, follows no redirect, and fails with a {@link ClusterException}. */
public final class ClusterClient {

    /** What became of a savepoint or a stop, as far as the JobManager remembers. */
    public sealed interface TriggerStatus {
        /** The JobManager never heard of the trigger, or has restarted since. */
        record Unknown() implements TriggerStatus {}

        record InProgress() implements TriggerStatus {}

        record Written() implements TriggerStatus {}

        record Failed(String cause) implements TriggerStatus {}
    }

    static final int MAX_BYTES = 32 << 20;
    private static final int MAX_JOBS = 20_000;
    private static final Set<String> HA_SETTINGS =
            Set.of("high-availability", "high-availability.type", "recovery.mode");

    private final String url;
    private final ClusterAccess access;
    private final Connections connections;

    public ClusterClient(String url, ClusterAccess access, Connections connections) {
        this.url = url.replaceFirst("/+$", "");
        this.access = access;
        this.connections = connections;
    }

    /** Empty for a 404. */
    public Optional<JsonNode> find(String path) {
        return await(findLater(path));
    }

    CompletableFuture<Optional<JsonNode>> findLater(String path) {
        return get(path).thenApply(answer -> found(path, answer));
    }

    private static Optional<JsonNode> found(String path, Answer answer) {
        if (answer.status() == 404) {
            return Optional.empty();
        }
        if (answer.status() != 200 || !answer.body().isContainer()) {
            throw unexpected(path, answer);
        }
        return Optional.of(answer.body());
    }

    /** The cluster's jobs by id. An answer that is not wholly understood fails, since a job that is left out would count as absent. */
    public Map<String, ListedJob> jobs() {
        return await(jobsLater());
    }

    CompletableFuture<Map<String, ListedJob>> jobsLater() {
        return findLater("/jobs/overview")
                .thenApply(overview ->
                        listed(overview.orElse(MissingNode.getInstance()).path("jobs")));
    }

    private static Map<String, ListedJob> listed(JsonNode jobs) {
        if (!jobs.isArray() || jobs.size() > MAX_JOBS) {
            throw new ClusterException("/jobs/overview is not a list of up to " + MAX_JOBS + " jobs");
        }
        Map<String, ListedJob> listed = new LinkedHashMap<>();
        jobs.valueStream()
                .map(entry -> ListedJob.of(entry)
                        .orElseThrow(() ->
                                new ClusterException("/jobs/overview has a job without an id, a state or a start")))
                .sorted(Comparator.comparing(ListedJob::startedAt))
                .forEach(job -> listed.put(job.id(), job));
        return listed;
    }

    /** Asks for some of a job's routes. A route that fails is left out, so that a single job cannot hide the others. */
    CompletableFuture<JobReport> look(ListedJob job, Collection<String> routes) {
        CompletableFuture<JobReport> report = CompletableFuture.completedFuture(new JobReport(job, Map.of(), true));
        for (String route : routes) {
            report = report.thenCompose(
                    soFar -> get("/jobs/" + job.id() + route).thenApply(answer -> with(soFar, route, answer)));
        }
        return report;
    }

    private static JobReport with(JobReport soFar, String route, Answer answer) {
        if (answer.status() != 200 || !answer.body().isObject()) {
            return new JobReport(soFar.job(), soFar.answers(), soFar.whole() && answer.status() == 404);
        }
        Map<String, JsonNode> answers = new HashMap<>(soFar.answers());
        answers.put(route, answer.body());
        return new JobReport(soFar.job(), answers, soFar.whole());
    }

    /** True only if the cluster shows its settings, and they name no service from which a job could be recovered. */
    CompletableFuture<Boolean> lacksHighAvailability() {
        return get("/jobmanager/config").thenApply(ClusterClient::namesNoRecovery);
    }

    private static boolean namesNoRecovery(Answer answer) {
        return answer.status() == 200
                && answer.body().isArray()
                && !answer.body().isEmpty()
                && answer.body()
                        .valueStream()
                        .filter(setting ->
                                HA_SETTINGS.contains(setting.path("key").asString("")))
                        .allMatch(setting -> setting.path("value").asString("").equalsIgnoreCase("none"));
    }

    /** Empty if the cluster does not show its settings. They may hold secrets, so nothing but the directories leaves this class. */
    CompletableFuture<Optional<List<NamedDirectory>>> directoriesLater() {
        return get("/jobmanager/config").thenApply(answer -> {
            if (answer.status() != 200 || !answer.body().isArray()) {
                return Optional.empty();
            }
            Map<String, String> settings = new HashMap<>();
            answer.body()
                    .forEach(setting -> settings.put(
                            setting.path("key").asString(""),
                            setting.path("value").asString("")));
            return Optional.of(NamedDirectory.in(settings));
        });
    }

    /** The cluster's own directory for savepoints, or else for checkpoints, if it lies in that kind of store, as it is spelled there. */
    public Optional<Location> directoryLike(Location other) {
        List<NamedDirectory> named = await(directoriesLater()).orElse(List.of());
        return Stream.of(Purpose.SAVEPOINTS, Purpose.CHECKPOINTS)
                .flatMap(kind -> named.stream().filter(one -> one.kind() == kind))
                .flatMap(one -> one.location().stream())
                .filter(other::isInSameKindOfStore)
                .findFirst();
    }

    public void savepoint(String job, String trigger, Location directory, String format) {
        trigger(
                "/jobs/" + job + "/savepoints",
                trigger,
                format,
                FlinkJson.object().put("target-directory", directory.spelled()).put("cancel-job", false));
    }

    /** Flink names the directory's field differently for a stop than for a savepoint, and ignores the other name. */
    public void stop(String job, String trigger, Location directory, String format, boolean drain) {
        trigger(
                "/jobs/" + job + "/stop",
                trigger,
                format,
                FlinkJson.object().put("targetDirectory", directory.spelled()).put("drain", drain));
    }

    public TriggerStatus triggerStatus(String job, String trigger) {
        Optional<JsonNode> answer = find("/jobs/" + job + "/savepoints/" + trigger);
        if (answer.isEmpty()) {
            return new TriggerStatus.Unknown();
        }
        if (!answer.get().at("/status/id").asString("").equals("COMPLETED")) {
            return new TriggerStatus.InProgress();
        }
        JsonNode operation = answer.get().path("operation");
        return operation.hasNonNull("location")
                ? new TriggerStatus.Written()
                : new TriggerStatus.Failed(
                        rootCause(operation.at("/failure-cause/stack-trace").asString("")));
    }

    private static String rootCause(String trace) {
        return MessageText.printable(trace.lines()
                .filter(line -> line.startsWith("Caused by: "))
                .reduce((outer, inner) -> inner)
                .or(() -> trace.lines().findFirst())
                .orElse("no cause was given")
                .replaceFirst("^Caused by: ", ""));
    }

    private void trigger(String path, String trigger, String format, ObjectNode body) {
        body.put("triggerId", trigger).put("formatType", format);
        Answer answer = await(send(request(path)
                .setHeader("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body.toString()))));
        if (answer.status() != 202) {
            throw unexpected(path, answer);
        }
    }

    private HttpRequest.Builder request(String path) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url + path));
        access.headers().forEach(request::header);
        return request;
    }

    private CompletableFuture<Answer> get(String path) {
        return send(request(path).GET());
    }

    private CompletableFuture<Answer> send(HttpRequest.Builder request) {
        return connections.send(request.build(), access);
    }

    private static ClusterException unexpected(String path, Answer answer) {
        String note = switch (answer.status() / 100) {
            case 2 -> ", but not as Flink does";
            case 3 -> ", and redirects are not followed";
            default -> "";
        };
        return new ClusterException("it answered " + path + " with " + answer.status() + note);
    }
}
