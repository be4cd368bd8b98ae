package dev.custody.flink;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.custody.flink.metadata.MetadataReader;
import dev.custody.platform.Problem;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.springframework.stereotype.Component;

/** Lets requests read a few {@code _metadata} files. Each needs a JVM for that, so they take turns. */
@Component
class Lookups {

    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final Semaphore turn = new Semaphore(1, true);
    private final FlinkSettings settings;

    Lookups(FlinkSettings settings) {
        this.settings = settings;
    }

    <T> T withReader(Function<MetadataReader, T> lookup) {
        if (!Uninterruptibles.tryAcquireUninterruptibly(turn, PATIENCE)) {
            throw Problem.unavailable("READER_BUSY", "Other requests are reading _metadata files. Try again.");
        }
        try (MetadataReader reader = new MetadataReader(settings.readerHeap().toBytes())) {
            return lookup.apply(reader);
        } finally {
            turn.release();
        }
    }
}
