package dev.custody.testkit;

import static dev.custody.testkit.Patience.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The built jar as a process of its own, on a loopback port that it keeps across restarts. */
public final class CustodyProcess implements AutoCloseable {

    /** A port stays free until its server starts, and must not be given out again meanwhile. */
    private static final Set<Integer> GIVEN_PORTS = ConcurrentHashMap.newKeySet();

    private final Path jar;
    private final Path home;
    private final int port = freePort();
    private final Map<String, String> settings = new LinkedHashMap<>();
    private final Map<String, String> environment = new LinkedHashMap<>(Map.of("AWS_EC2_METADATA_DISABLED", "true"));
    private List<String> jvmOptions =
            List.of("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:MetaspaceSize=256m");
    private Optional<ClassArchive> classes = Optional.empty();
    private @Nullable Path launcher;
    private @Nullable Process process;

    /** @param home holds its data directory and its log */
    public CustodyProcess(Path jar, Path home) {
        this.jar = jar.toAbsolutePath();
        this.home = home;
        settings.put("server.port", Integer.toString(port));
        settings.put("custody.data-dir", home.resolve("data").toString());
        settings.put("custody.admin-token", Api.TOKEN);
    }

    /** Adds or replaces settings for the next start. */
    public CustodyProcess with(Map<String, String> more) {
        settings.putAll(more);
        return this;
    }

    public CustodyProcess withJvmOptions(String... options) {
        jvmOptions = List.of(options);
        return this;
    }

    /** The jar must be an extracted one, since nested jars cannot be archived. */
    public CustodyProcess sharingClasses(ClassArchive archive) {
        classes = Optional.of(archive);
        return this;
    }

    /** Starts it by a release's {@code bin/custody}. */
    public CustodyProcess launchedBy(Path script, Path cache) {
        launcher = script.toAbsolutePath();
        environment.put("JAVA_HOME", System.getProperty("java.home"));
        environment.put("CUSTODY_CACHE_DIR", cache.toString());
        return this;
    }

    public Api api() {
        return new Api(port);
    }

    /** Starts it, and waits until it is ready. */
    public CustodyProcess start() {
        Process started = launch();
        await("the server to be ready")
                .atMost(Duration.ofMinutes(10))
                .until(
                        () -> {
                            if (!started.isAlive()) {
                                throw new AssertionError("The server exited:\n" + output());
                            }
                            return isReady();
                        },
                        ready -> ready);
        classes.ifPresent(ClassArchive::make);
        return this;
    }

    /** Starts it with settings that it must refuse, and returns what it printed. */
    public String failToStart() {
        Process started = launch();
        await("the server to give up").atMost(Duration.ofMinutes(3)).until(started::isAlive, alive -> !alive);
        if (started.exitValue() == 0) {
            throw new AssertionError("The server exited without an error:\n" + output());
        }
        return output();
    }

    /** kill -9. */
    public void kill() {
        requireNonNull(process).destroyForcibly().onExit().join();
    }

    /** Freezes it with its connections open, as a long garbage collection would. */
    public void pause() {
        signal("STOP");
    }

    public void resume() {
        signal("CONT");
    }

    public long pid() {
        return requireNonNull(process).pid();
    }

    /** What it has printed since it was last started. */
    public String output() {
        try {
            return new String(Files.readAllBytes(home.resolve("server.log")), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Asks it to stop, and kills it if it has not after two minutes. */
    @Override
    public void close() {
        Process running = process;
        if (running != null) {
            running.destroy();
            running.onExit().completeOnTimeout(running, 2, TimeUnit.MINUTES).join();
            kill();
        }
    }

    private Process launch() {
        List<String> command = launcher == null ? javaCommand() : new ArrayList<>(List.of(launcher.toString()));
        settings.forEach((name, value) -> command.add("--" + name + "=" + value));
        try {
            ProcessBuilder builder = new ProcessBuilder(command)
                    .directory(Files.createDirectories(home).toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(home.resolve("server.log").toFile());
            builder.environment().putAll(environment);
            if (launcher != null) {
                builder.environment().put("JAVA_OPTS", String.join(" ", jvmOptions));
            }
            process = builder.start();
            return process;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private List<String> javaCommand() {
        List<String> command = new ArrayList<>(List.of(Jdk.JAVA));
        classes.ifPresent(archive -> command.addAll(archive.jvmOptions()));
        command.addAll(jvmOptions);
        command.addAll(List.of("-jar", jar.toString()));
        return command;
    }

    private void signal(String name) {
        if (!requireNonNull(process).isAlive()) {
            throw new AssertionError("The server exited:\n" + output());
        }
        try {
            Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid()).start();
            if (kill.onExit().join().exitValue() != 0) {
                throw new AssertionError("The server could not be sent SIG" + name);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean isReady() {
        try {
            return api().send("GET", "/actuator/health/readiness", null).status() == 200;
        } catch (UncheckedIOException notListening) {
            return false;
        }
    }

    /** Below the ports that the kernel gives to outgoing connections, one of which could take it before its server starts. */
    public static int freePort() {
        return ThreadLocalRandom.current()
                .ints(100, 10_000, 32_000)
                .filter(port -> isFree(port) && GIVEN_PORTS.add(port))
                .findFirst()
                .orElseThrow();
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }
}
