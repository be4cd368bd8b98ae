package dev.custody.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.utils.Md5Utils;

/** The test kit's S3 server takes no parts, so this one records the requests. */
class MultipartUploadTest {

    @TempDir
    Path temp;

    final List<String> received = new CopyOnWriteArrayList<>();
    volatile String refusedPart = "";
    HttpServer server;

    @BeforeEach
    void startServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::serve);
        server.start();
    }

    @AfterEach
    void stopServer() {
        server.stop(0);
    }

    @Test
    void aLargeFileGoesUpInPartsUnderOneChecksum() throws IOException {
        assertThat(upload("123456789")).isEqualTo(new Digest(9, "crc32c:e3069283"));

        assertThat(received).containsExactly("begin", "1234", "5678", "9", "complete 1 tag-1234 2 tag-5678 3 tag-9");
    }

    @Test
    void aFailedUploadLeavesNoParts() {
        refusedPart = "5678";

        assertThatThrownBy(() -> upload("123456789")).hasMessageContaining("Cannot write s3://bucket/large");

        assertThat(received).containsExactly("begin", "1234", "5678", "abort");
    }

    private Digest upload(String content) throws IOException {
        URI endpoint = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
        var settings = new S3Store.Settings(endpoint, "us-east-1", true, AwsBasicCredentials.create("key", "secret"));
        try (S3Store store = new S3Store(settings, 4)) {
            return store.upload(
                    Files.writeString(temp.resolve("large"), content), "s3://bucket/large", new Cancellation());
        }
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            if (exchange.getRequestMethod().equals("PUT")) {
                received.add(body);
                String md5 = exchange.getRequestHeaders().getFirst("Content-MD5");
                boolean accepted = !body.equals(refusedPart)
                        && Md5Utils.md5AsBase64(body.getBytes(UTF_8)).equals(md5);
                exchange.getResponseHeaders().add("ETag", "tag-" + body);
                exchange.sendResponseHeaders(accepted ? 200 : 403, -1);
            } else if (exchange.getRequestMethod().equals("DELETE")) {
                received.add("abort");
                exchange.sendResponseHeaders(204, -1);
            } else {
                String parts = body.replaceAll("<ETag>(.*?)</ETag><PartNumber>(.*?)</PartNumber>", " $2 $1");
                received.add(body.isEmpty() ? "begin" : "complete" + parts.replaceAll("<.*?>", ""));
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write("<Result><UploadId>u1</UploadId></Result>".getBytes(UTF_8));
            }
        }
    }
}
