package dev.custody.client;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ThreadLocalRandom;

/** How long a request is repeated while Custody gives no answer. */
record Retry(Duration patience, Cancellation cancellation) {

    /** For tidying up, which Custody does by itself in the end if the request never arrives. */
    static final Retry BRIEFLY = within(Duration.ofSeconds(2));

    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long LONGEST_PAUSE_MILLIS = 5_000;
    private static final Duration LONGEST_RETRY_AFTER = Duration.ofMinutes(1);

    static Retry within(Duration patience) {
        return new Retry(patience, new Cancellation());
    }

    static Retry until(Cancellation cancellation) {
        return new Retry(ChronoUnit.FOREVER.getDuration(), cancellation);
    }

    /** Doubles with each failure, at random within its upper half so that workers do not come back all at once. */
    static Duration pause(int failures, Duration retryAfter) {
        long ceiling = Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS << Math.min(failures - 1, 16));
        long backoff = ThreadLocalRandom.current().nextLong(ceiling / 2, ceiling + 1);
        return Duration.ofMillis(Math.max(backoff, Math.min(retryAfter.toMillis(), LONGEST_RETRY_AFTER.toMillis())));
    }
}
