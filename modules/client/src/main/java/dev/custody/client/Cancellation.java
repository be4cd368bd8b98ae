package dev.custody.client;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A request to stop, which work looks at where stopping is safe. An interrupt would not do: it closes file channels
 * under their readers, and abandons requests whose outcome matters.
 */
final class Cancellation {

    private static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final @Nullable Cancellation parent;
    private volatile boolean requested;

    Cancellation() {
        this(null);
    }

    private Cancellation(@Nullable Cancellation parent) {
        this.parent = parent;
    }

    /** One that is requested along with this one, or by itself. */
    Cancellation child() {
        return new Cancellation(this);
    }

    void request() {
        requested = true;
    }

    boolean isRequested() {
        return requested || (parent != null && parent.isRequested());
    }

    void check() {
        if (isRequested()) {
            throw new CancellationException("The worker is stopping");
        }
    }

    void sleep(Duration duration) {
        long end = System.nanoTime() + duration.toNanos();
        for (long left = duration.toNanos(); left > 0; left = end - System.nanoTime()) {
            check();
            try {
                TimeUnit.NANOSECONDS.sleep(Math.min(left, NAP_NANOS));
            } catch (InterruptedException e) {
                throw interrupted();
            }
        }
        check();
    }

    /** What a caller gets in place of an {@link InterruptedException}. Its thread stays interrupted. */
    static CancellationException interrupted() {
        Thread.currentThread().interrupt();
        return new CancellationException("Interrupted");
    }
}
