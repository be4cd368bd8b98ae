package dev.custody.client;

import static java.lang.System.Logger.Level.WARNING;

import dev.custody.client.Protocol.HoldEntry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CancellationException;

/** Keeps the source of a restore from being released, and renews itself until it is closed. */
final class Hold implements AutoCloseable {

    static final Duration TTL = Duration.ofMinutes(2);

    private static final System.Logger LOG = System.getLogger(Hold.class.getName());

    private final Api api;
    private final HoldEntry entry;
    private final Path note;
    private final Cancellation closed = new Cancellation();

    private Hold(Api api, HoldEntry entry, Path note) {
        this.api = api;
        this.entry = entry;
        this.note = note;
    }

    /** Notes the hold in a file, so that the next start can release it if this process is killed. */
    static Hold take(Assignment worker, Job.RestorePoint point, Duration ttl, Path note, Cancellation cancellation)
            throws IOException {
        HoldEntry entry =
                worker.api().hold(point, "restore of job " + worker.job().id(), ttl, Retry.until(cancellation));
        Hold hold = new Hold(worker.api(), entry, note);
        try {
            Files.writeString(note, entry.id() + " " + entry.token());
        } catch (IOException e) {
            hold.close();
            throw e;
        }
        Threads.named("hold").newThread(() -> hold.renewEvery(ttl.dividedBy(4))).start();
        return hold;
    }

    static void releaseAbandoned(Api api, String note) {
        String[] parts = note.split(" ", -1);
        if (parts.length == 2) {
            release(api, new HoldEntry(parts[0], parts[1]));
        }
    }

    private void renewEvery(Duration period) {
        try {
            while (!closed.isRequested()) {
                closed.sleep(period);
                api.renew(entry, Retry.until(closed));
            }
        } catch (CancellationException | CustodyException e) {
            // The restore goes on. Names are written once and verified, so a lost source cannot pass for the right one.
            if (!closed.isRequested()) {
                LOG.log(WARNING, "The restore lost its {0}: {1}", entry, e.getMessage());
            }
        }
    }

    private static void release(Api api, HoldEntry entry) {
        try {
            api.release(entry, Retry.BRIEFLY);
        } catch (CustodyException e) {
            LOG.log(WARNING, "Leaving {0} to expire: {1}", entry, e.getMessage());
        }
    }

    @Override
    public void close() {
        closed.request();
        release(api, entry);
        LocalDirectory.delete(note);
    }
}
