package dev.custody.storage.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalMountTest {

    private static final int LOOKERS = 8;
    private static final int ROUNDS = 40;

    private final ExecutorService threads = Executors.newFixedThreadPool(LOOKERS);

    @TempDir
    Path dir;

    @AfterEach
    void endThreads() {
        threads.shutdownNow();
    }

    /** A look that found nothing can be overtaken by the first write, and by the news of it. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRootThatGetsItsFirstFileIsNeverTakenForAway(boolean toldByAnotherNode) throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            Path root = dir.resolve("root-" + round);
            LocalMount mount = new LocalMount(root);
            CountDownLatch looking = new CountDownLatch(LOOKERS);
            List<CompletableFuture<Void>> lookers = Stream.generate(
                            () -> CompletableFuture.runAsync(() -> lookUntilOccupied(mount, looking), threads))
                    .limit(LOOKERS)
                    .toList();

            looking.await();
            Files.createFile(Files.createDirectory(root).resolve("first"));
            mount.setOccupied(toldByAnotherNode);

            assertThat(lookers).allSatisfy(looker -> assertThat(looker).succeedsWithin(Duration.ofMinutes(1)));
        }
    }

    private static void lookUntilOccupied(LocalMount mount, CountDownLatch looking) {
        do {
            looking.countDown();
        } while (!mount.holdsAnything());
    }
}
