package dev.custody.example;

import dev.custody.client.CompletedCheckpoint;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** What the user sees while the count runs. It goes to standard error, so that standard output has only the counts. */
final class Progress {

    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final PrintWriter out;
    private final Input input;
    private long lastShown = System.nanoTime();

    Progress(PrintWriter out, Input input) {
        this.out = out;
        this.input = input;
    }

    void reading() {
        if (System.nanoTime() - lastShown >= PERIOD_NANOS) {
            lastShown = System.nanoTime();
            say(out, String.format(Locale.ROOT, "%3d%%  %,d words", input.percent(), input.words()));
        }
    }

    void resumed(String location, long replayed) {
        say(
                out,
                String.format(
                        Locale.ROOT,
                        "Resumed from %s at %d%%: %,d words read, %,d of them replayed from the queues.",
                        location,
                        input.percent(),
                        input.words(),
                        replayed));
    }

    void completed(CompletedCheckpoint checkpoint) {
        say(
                out,
                String.format(
                        Locale.ROOT,
                        "      %s %d: uploaded %,d files (%,d KiB), reused %,d",
                        checkpoint.isSavepoint() ? "savepoint" : "checkpoint",
                        checkpoint.id(),
                        checkpoint.uploadedFiles(),
                        (checkpoint.uploadedBytes() + 1023) / 1024,
                        checkpoint.reusedFiles()));
    }

    /** Lines quote file names and the server's answers, which must not steer the terminal. */
    static void say(PrintWriter out, String line) {
        out.println(line.replaceAll("\\p{Cc}", " "));
        out.flush();
    }
}
