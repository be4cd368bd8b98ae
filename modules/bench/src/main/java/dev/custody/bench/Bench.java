package dev.custody.bench;

import dev.custody.testkit.CustodyProcess;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A scratch directory with the built jar in it, on its own embedded Postgres with fsync on. */
final class Bench implements AutoCloseable {

    private static final Path JAR = Path.of("app", "target", "custody.jar");

    private final Path directory;
    private final CustodyProcess server;

    /** @param heap the server's, such as {@code 512m} */
    Bench(String heap) throws IOException {
        this.directory = Files.createTempDirectory("custody-bench-").toRealPath();
        this.server = new CustodyProcess(JAR, directory.resolve("server"))
                .withJvmOptions("-Xmx" + heap, "-XX:+ExitOnOutOfMemoryError");
    }

    Path directory() {
        return directory;
    }

    /** It is not started yet. */
    CustodyProcess server() {
        return server;
    }

    static double seconds(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e9;
    }

    static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }

    /** A benchmark that did less than it claims must not print a figure. */
    static void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(otherwise);
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
        try (Stream<Path> tree = Files.walk(directory)) {
            tree.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        }
    }
}
