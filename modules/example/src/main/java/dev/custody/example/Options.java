package dev.custody.example;

import dev.custody.client.CustodyClient;
import dev.custody.client.JobOptions;
import dev.custody.client.PipelineSettings;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line. */
final class Options {

    private static final Path HOME = Path.of(System.getProperty("user.home"));
    private static final int MAX_SHARDS = 64;

    @SuppressWarnings("NullAway.Init")
    @Parameters(paramLabel = "FILE", description = "UTF-8 text.")
    Path file;

    @Option(names = "--rate", paramLabel = "WORDS", description = "Read at most this many words a second.")
    @Nullable
    Integer rate;

    @Option(
            names = "--shards",
            paramLabel = "N",
            description = "RocksDB instances. May change between runs. Default: 4.")
    int shards = 4;

    @Option(names = "--top", paramLabel = "N", description = "Print this many of the commonest words. Default: 10.")
    int top = 10;

    @Option(names = "--output", paramLabel = "FILE", description = "Write every word and its count to this file.")
    @Nullable
    Path output;

    @Option(names = "--pipeline", paramLabel = "NAME", description = "Default: wordcount.")
    String pipeline = "wordcount";

    @Option(names = "--interval", paramLabel = "MILLIS", description = "Time between checkpoints. Default: 2000.")
    int intervalMillis = 2000;

    @Option(names = "--fresh", description = "Start from the beginning, whatever checkpoints the pipeline has.")
    boolean fresh;

    @Option(names = "--restore", paramLabel = "LOCATION", description = "Resume from this savepoint or checkpoint.")
    @Nullable
    String restore;

    @Option(names = "--server", paramLabel = "URL", description = "Default: http://127.0.0.1:8080.")
    URI server = URI.create("http://127.0.0.1:8080");

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            description = "Default: CUSTODY_TOKEN, else ~/.custody/admin-token.")
    @Nullable
    Path tokenFile;

    @Option(
            names = "--location",
            paramLabel = "LOCATION",
            description = "Where a new pipeline keeps its checkpoints, such as s3://state/wordcount.")
    @Nullable
    String location;

    @Option(
            names = "--s3-endpoint",
            paramLabel = "URL",
            description = "An S3-compatible store. Credentials come from the AWS SDK's chain.")
    @Nullable
    URI s3Endpoint;

    @Option(names = "--s3-region", paramLabel = "REGION", description = "Default: the AWS SDK's.")
    @Nullable
    String s3Region;

    @Option(
            names = "--local-dir",
            paramLabel = "DIR",
            description = "For RocksDB's live files. Default: ~/.cache/custody-wordcount.")
    Path localDirectory = HOME.resolve(".cache").resolve("custody-wordcount");

    void check() throws IOException {
        require(shards >= 1 && shards <= MAX_SHARDS, "--shards must be from 1 to " + MAX_SHARDS + ".");
        require(rate == null || rate >= 1, "--rate must be at least 1.");
        require(top >= 0 && top <= 1_000_000, "--top must be from 0 to 1000000. --output gives every word.");
        require(intervalMillis >= 100, "--interval must be at least 100.");
        require(!fresh || restore == null, "Give --fresh or --restore, not both.");
        require(Files.isRegularFile(file) && Files.isReadable(file), file + " is not a file that can be read.");
        if (output != null) {
            Path directory = output.toAbsolutePath().getParent();
            require(
                    directory != null && Files.isDirectory(directory) && !Files.isDirectory(output),
                    "--output must name a file in a directory that exists, and " + output + " does not.");
            require(!Files.exists(output) || !Files.isSameFile(output, file), "--output would overwrite the input.");
        }
    }

    CustodyClient connect() throws IOException {
        var builder = CustodyClient.builder(server, token()).patience(Duration.ofSeconds(10));
        if (s3Endpoint != null) {
            builder.s3Endpoint(s3Endpoint);
        }
        if (s3Region != null) {
            builder.s3Region(s3Region);
        }
        return builder.build();
    }

    PipelineSettings pipelineSettings() {
        var settings = new PipelineSettings()
                .interval(Duration.ofMillis(intervalMillis))
                .tolerableFailures(3);
        return location == null ? settings : settings.location(location);
    }

    /** A killed run could not end its job, so Custody still shows it as running. */
    JobOptions jobOptions(List<String> tasks) {
        JobOptions job = new JobOptions(tasks).supersede();
        if (restore != null) {
            return job.restoreFrom(restore);
        }
        return fresh ? job.startEmpty() : job;
    }

    private String token() throws IOException {
        String fromEnvironment = System.getenv("CUSTODY_TOKEN");
        if (tokenFile == null && fromEnvironment != null && !fromEnvironment.isBlank()) {
            return fromEnvironment.strip();
        }
        Path path = tokenFile != null ? tokenFile : HOME.resolve(".custody").resolve("admin-token");
        require(
                Files.isReadable(path) && !Files.isDirectory(path),
                "There is no token at " + path + ". Start Custody first, or set CUSTODY_TOKEN or --token-file.");
        return Files.readString(path).strip();
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new Refusal(otherwise);
        }
    }
}
