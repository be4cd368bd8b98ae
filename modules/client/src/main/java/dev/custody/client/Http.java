package dev.custody.client;

import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;

import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLHandshakeException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;

/** JSON over HTTP. Every request of the protocol is safe to repeat, so each is repeated until it has an answer. */
final class Http {

    static final JsonMapper JSON = new JsonMapper();

    private static final System.Logger LOG = System.getLogger(Http.class.getName());
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final Set<Integer> PASSING = Set.of(408, 429, 500, 502, 503, 504);

    private final HttpClient client;
    private final String server;
    private final String token;
    private final AtomicBoolean down = new AtomicBoolean();

    Http(HttpClient client, URI server, String token) {
        this.client = client;
        this.server = server.toString().replaceAll("/+$", "");
        this.token = token;
    }

    JsonNode get(String route, Retry retry) {
        return send(request(route).build(), retry);
    }

    JsonNode put(String route, Object body, Retry retry) {
        return send(request(route, "PUT", body).build(), retry);
    }

    JsonNode post(String route, Object body, Retry retry) {
        return send(request(route, "POST", body).build(), retry);
    }

    /** A POST that makes something. Every attempt carries one key, so a lost answer cannot make a second. */
    JsonNode create(String route, Object body, Retry retry) {
        String key = UUID.randomUUID().toString();
        return send(request(route, "POST", body).header("Idempotency-Key", key).build(), retry);
    }

    private HttpRequest.Builder request(String route, String method, Object body) {
        return request(route)
                .header("Content-Type", "application/json")
                .method(method, BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body)));
    }

    private HttpRequest.Builder request(String route) {
        return HttpRequest.newBuilder(URI.create(server + "/api/v1" + route))
                .header("Authorization", "Bearer " + token)
                .header("Accept", "application/json, application/problem+json");
    }

    private JsonNode send(HttpRequest request, Retry retry) {
        long start = System.nanoTime();
        retry.cancellation().check();
        for (int failures = 1; ; failures++) {
            String trouble;
            Duration retryAfter = Duration.ZERO;
            try {
                HttpResponse<byte[]> response = exchange(request);
                if (!PASSING.contains(response.statusCode())) {
                    if (down.compareAndSet(true, false)) {
                        LOG.log(INFO, "Custody at {0} answers again", server);
                    }
                    return answer(response);
                }
                trouble = ("status " + response.statusCode() + " "
                                + parse(response).path("detail").asString(""))
                        .strip();
                retryAfter = retryAfter(response);
            } catch (SSLHandshakeException e) {
                trouble = "TLS failed: " + CustodyException.describe(e);
            } catch (ConnectException e) {
                trouble = "no connection";
            } catch (IOException e) {
                trouble = CustodyException.describe(e);
            }
            String message = "Custody at " + server + " does not answer (" + trouble + ")";
            Duration left = retry.patience().minusNanos(System.nanoTime() - start);
            if (left.compareTo(Duration.ZERO) <= 0) {
                throw new CustodyException("UNREACHABLE", message + ". Check that it runs at that address.");
            }
            if (down.compareAndSet(false, true)) {
                LOG.log(WARNING, "{0}. Trying again.", message);
            }
            Duration pause = Retry.pause(failures, retryAfter);
            retry.cancellation().sleep(pause.compareTo(left) < 0 ? pause : left);
        }
    }

    /** The JDK's own request timeout ends with the headers, and would let a stalled body wait for ever. */
    private HttpResponse<byte[]> exchange(HttpRequest request) throws IOException {
        CompletableFuture<HttpResponse<byte[]>> response = client.sendAsync(request, BodyHandlers.ofByteArray());
        try {
            return response.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        } catch (TimeoutException e) {
            response.cancel(true);
            throw new IOException("nothing in " + TIMEOUT.toSeconds() + " s", e);
        } catch (InterruptedException e) {
            response.cancel(true);
            throw Cancellation.interrupted();
        }
    }

    private JsonNode answer(HttpResponse<byte[]> response) {
        JsonNode body = parse(response);
        if (response.statusCode() / 100 == 2 && body.isObject()) {
            return body;
        }
        if (body.hasNonNull("code")) {
            String code = body.path("code").asString();
            throw new CustodyException(code, body.path("detail").asString(code));
        }
        throw new CustodyException(
                "UNEXPECTED_ANSWER",
                "%s answered with status %d, and not as Custody would. Check the address."
                        .formatted(response.uri(), response.statusCode()));
    }

    private static JsonNode parse(HttpResponse<byte[]> response) {
        try {
            return JSON.readTree(response.body());
        } catch (JacksonException e) {
            return MissingNode.getInstance();
        }
    }

    private static Duration retryAfter(HttpResponse<?> response) {
        return response.headers()
                .firstValue("Retry-After")
                .filter(seconds -> seconds.matches("\\d{1,9}"))
                .map(seconds -> Duration.ofSeconds(Long.parseLong(seconds)))
                .orElse(Duration.ZERO);
    }
}
