package dev.custody.testkit.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Unmodified Flink in a JVM of its own, running one RocksDB job at a time. Checkpoints are taken only when asked for. */
public final class FlinkProcess implements AutoCloseable {

    private static final int PATIENCE_MINUTES = 5;

    private final Process process;
    private final Writer orders;
    private final BufferedReader answers;

    /** Returns at once, and the first call waits for the cluster. */
    public FlinkProcess(Path scratch) throws IOException {
        Files.createDirectories(scratch);
        ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx768m",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "--add-opens=java.base/java.lang=ALL-UNNAMED",
                        "--add-opens=java.base/java.util=ALL-UNNAMED",
                        "-Djava.io.tmpdir=" + scratch,
                        "dev.custody.testkit.flink.FlinkMain",
                        scratch.toString())
                .redirectError(scratch.resolve("flink.log").toFile());
        builder.environment().put("CLASSPATH", classPath());
        process = builder.start();
        orders = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    public void start(String jobId, Path checkpoints) {
        ask("start", jobId, "file:" + checkpoints, "");
    }

    public void startClaiming(String jobId, Path checkpoints, String restoreFrom) {
        ask("start", jobId, "file:" + checkpoints, restoreFrom);
    }

    /** Returns when the job has put that many more entries into its state. */
    public void feed(int entries) {
        ask("feed", String.valueOf(entries));
    }

    /** The completed checkpoint's location. */
    public String checkpoint() {
        return ask("checkpoint");
    }

    public String nativeSavepoint(Path directory) {
        return ask("savepoint", "file:" + directory);
    }

    /** Triggers a checkpoint for which RocksDB uploads its files, and that never completes. */
    public void beginCheckpointThatHangs() {
        ask("stall");
    }

    public void cancel() {
        ask("cancel");
    }

    /**
     * Restores without claiming, and checks that the state has exactly the entries that the source had emitted.
     *
     * @return how many those are
     * @throws IllegalStateException with Flink's failure
     */
    public long restoreAndCheck(String location) {
        return Long.parseLong(ask("check", location));
    }

    /** As {@code kill -9}. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }

    private String ask(String... order) {
        CompletableFuture<Void> watchdog = CompletableFuture.runAsync(
                this::kill, CompletableFuture.delayedExecutor(PATIENCE_MINUTES, TimeUnit.MINUTES));
        try {
            orders.write(String.join("\t", order) + "\n");
            orders.flush();
            String answer = answers.readLine();
            if (answer == null || !answer.startsWith("done\t")) {
                throw new IllegalStateException("Flink did not " + order[0] + ": " + answer);
            }
            return answer.substring("done\t".length());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            watchdog.cancel(false);
        }
    }

    /** The build writes Flink's jars into a resource, since they are on no test's class path. */
    private static String classPath() throws IOException {
        try (InputStream jars = FlinkProcess.class.getResourceAsStream("classpath.txt")) {
            Path own = Path.of(FlinkProcess.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
            return own + File.pathSeparator + new String(jars.readAllBytes(), UTF_8).strip();
        } catch (URISyntaxException e) {
            throw new IOException(e);
        }
    }
}
