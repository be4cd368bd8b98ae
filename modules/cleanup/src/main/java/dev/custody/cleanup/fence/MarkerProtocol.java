package dev.custody.cleanup.fence;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import dev.custody.platform.Problem;
import dev.custody.storage.Root;
import dev.custody.storage.StorageException;
import dev.custody.storage.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The marker protocol for one writable root: note a nonce in Postgres, write it on condition that the marker is still
 * the one read, and confirm it. It needs no lock across nodes, since all of them write the same noted nonce.
 *
 * <p>A wrong marker freezes the root for every node. An absent one says nothing of the database, and may be the fault
 * of this node's mount alone, so it freezes the root only here.
 */
public final class MarkerProtocol {

    private static final int MAX_TRIES = 10;

    /** Lets the batches of a large backlog share one renewal. */
    private static final Duration SHARED_FOR = Duration.ofSeconds(2);

    /** No copy of the database from before {@code notedAt} knows the nonce that it wrote. */
    private record Renewal(Instant notedAt, long nanos) {

        boolean isYoungerThan(Duration age) {
            return System.nanoTime() - nanos < age.toNanos();
        }
    }

    /** What this node last found in the marker's place. */
    public enum Presence {
        PRESENT,
        GONE,
        UNMOUNTED
    }

    private final Root root;
    private final RootStore rows;
    private final Freezes freezes;

    /** Good enough to see that nothing has changed. Whatever seems to have changed is judged by a fresh row. */
    private volatile Supplier<RootStore.Row> recentRow;

    private final MarkerSightings sightings = new MarkerSightings();
    private final AtomicBoolean hastened = new AtomicBoolean();
    private volatile @Nullable Renewal last;
    private volatile @Nullable String outage;
    private volatile boolean probed;

    public MarkerProtocol(Root root, RootStore rows, Freezes freezes) {
        this.root = root;
        this.rows = rows;
        this.freezes = freezes;
        this.recentRow = rememberRow(root, rows);
        if (root.writable() && rows.get(root).nonce() != null) {
            root.mount().ifPresent(mount -> mount.setMarked(true));
        }
    }

    /** Whether this node has recognized the root since it started. */
    public boolean isRecognized() {
        return last != null;
    }

    /** Why the last renewal did not reach the store. */
    public @Nullable String outage() {
        return outage;
    }

    public Presence presence() {
        return sightings.presence();
    }

    /** Has the next {@link #renewIfDue} renew the marker, however young it is. */
    public void renewSoon() {
        hastened.set(true);
    }

    /** Renews the marker if it is due or in doubt. Between renewals one on a disk is compared, which notices a lost mount. */
    synchronized void renewIfDue(Duration interval) {
        Renewal renewal = last;
        RootStore.Row row = recentRow.get();
        boolean inDoubt = outage != null || presence() != Presence.PRESENT || row.thawsByItself();
        if (hastened.getAndSet(false) || inDoubt || renewal == null || !renewal.isYoungerThan(interval)) {
            renew();
        } else if (root.mount().isPresent() && Marker.fault(read(row), row).isPresent()) {
            check();
        }
    }

    /**
     * Moves the marker on before files are deleted, so that every copy of the database from before they were condemned
     * is refused from now on. Returns false if the root is frozen.
     */
    public boolean renewSince(Instant condemnedAt) {
        // A batch that is covered does not wait for the renewal that a later one needs.
        return isRenewedSince(condemnedAt) || renewInTurn(condemnedAt);
    }

    private synchronized boolean renewInTurn(Instant condemnedAt) {
        // The first renewal may only finish with a nonce that was noted earlier. The second cannot.
        for (int renewals = 0; renewals < 2 && !isRenewedSince(condemnedAt); renewals++) {
            if (!renew()) {
                return false;
            }
        }
        return true;
    }

    private boolean isRenewedSince(Instant time) {
        Renewal renewal = last;
        return renewal != null && renewal.notedAt().isAfter(time) && renewal.isYoungerThan(SHARED_FOR);
    }

    /** Compares the marker without moving it, and returns the fault, if there is one, once the root is frozen for it. */
    public Optional<String> check() {
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            RootStore.Row expected = rows.get(root);
            Optional<Store.Versioned> found = read(expected);
            Optional<String> fault = Marker.fault(found, expected);
            if (fault.isEmpty() || found.isEmpty() || freezeUnlessOvertaken(expected, fault.get())) {
                return fault;
            }
        }
        throw contended();
    }

    /**
     * Makes the root this database's, whoever had it. Another database that uses it freezes at its next renewal.
     *
     * @param emptied whether an admin has said that a root which seems not to be mounted is to be used as it is
     */
    synchronized void takeOver(boolean emptied) {
        if (emptied) {
            root.mount().ifPresent(mount -> mount.setMarked(false));
        }
        if (!ConditionalWrites.workIn(root)) {
            throw Problem.conflict(
                    "CONDITIONAL_WRITES_UNSUPPORTED",
                    "Root " + root.name() + " stays frozen. " + ConditionalWrites.MISSING);
        }
        probed = true;
        RootStore.Row noted = rows.noteFreshNonce(root);
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            if (write(noted, root.store().readVersioned(Marker.in(root)))) {
                return;
            }
        }
        throw contended();
    }

    private boolean renew() {
        try {
            boolean renewed = rotate();
            outage = null;
            return renewed;
        } catch (StorageException e) {
            outage = e.getMessage();
            throw e;
        }
    }

    private boolean rotate() {
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            RootStore.Row noted = rows.noteNextNonce(root)
                    .or(() -> staysFrozen() ? Optional.empty() : rows.noteNextNonce(root))
                    .orElse(null);
            if (noted == null) {
                return false;
            }
            Optional<Store.Versioned> found = read(noted);
            Optional<String> fault = Marker.fault(found, noted);
            if (fault.isPresent() && found.isEmpty()) {
                return false;
            } else if (fault.isPresent()) {
                freezeUnlessOvertaken(noted, fault.get());
            } else if (!probed && !ConditionalWrites.workIn(root)) {
                freezes.untilReconciled(root, ConditionalWrites.MISSING);
            } else if (write(noted, found)) {
                probed = true;
                return true;
            }
        }
        throw contended();
    }

    /** Thaws a root that was frozen for a wrong marker, if its own is back. */
    private boolean staysFrozen() {
        RootStore.Row row = rows.get(root);
        if (row.frozenReason() == null) {
            return false;
        }
        if (row.thawsByItself()) {
            Optional<Store.Versioned> found = read(row);
            if (found.isPresent() && Marker.fault(found, row).isEmpty()) {
                freezes.markerIsBack(root);
            }
        }
        return rows.get(root).frozenReason() != null;
    }

    /** Reads the marker, and notes whether one that the database expects is absent. */
    private Optional<Store.Versioned> read(RootStore.Row expected) {
        long look = sightings.beginLook();
        try {
            Optional<Store.Versioned> found = root.store().readVersioned(Marker.in(root));
            if (found.isEmpty() && expected.nonce() != null) {
                noteAbsent(look, Presence.GONE);
            } else if (sightings.note(look, Presence.PRESENT)
                    && expected.frozenReason() == null
                    && Marker.fault(found, expected).isEmpty()) {
                freezes.reportThawed(root);
            }
            return found;
        } catch (StorageException e) {
            if (e.kind() == StorageException.Kind.UNMOUNTED) {
                noteAbsent(look, Presence.UNMOUNTED);
            }
            throw e;
        }
    }

    private void noteAbsent(long look, Presence how) {
        if (sightings.note(look, how)) {
            freezes.reportFrozen(root, Marker.GONE);
        }
    }

    /** A write that reports a failed condition may have happened all the same, which the next read shows. */
    private boolean write(RootStore.Row noted, Optional<Store.Versioned> found) {
        long look = sightings.beginLook();
        UUID next = requireNonNull(noted.nextNonce());
        byte[] marker = Marker.of(noted.installation(), next);
        boolean written = found.filter(present -> Arrays.equals(present.content(), marker))
                        .isPresent()
                || root.store()
                        .writeIf(
                                Marker.in(root),
                                marker,
                                found.map(Store.Versioned::version).orElse(null));
        if (written) {
            root.mount().ifPresent(mount -> mount.setMarked(true));
            sightings.note(look, Presence.PRESENT);
            rows.confirmNonce(root, next);
            recentRow = rememberRow(root, rows);
            last = new Renewal(noted.notedAt(), System.nanoTime());
        }
        return written;
    }

    /** Another node may have moved both the row and the marker on between our two reads, and that is no fault. */
    private boolean freezeUnlessOvertaken(RootStore.Row expected, String fault) {
        boolean real = rows.get(root).hasSameNonces(expected);
        if (real) {
            freezes.untilMarkerIsBack(root, fault);
        }
        return real;
    }

    private static Supplier<RootStore.Row> rememberRow(Root root, RootStore rows) {
        return Suppliers.memoizeWithExpiration(() -> rows.get(root), Duration.ofSeconds(5));
    }

    private StorageException contended() {
        return new StorageException(
                StorageException.Kind.FAILED, Marker.in(root) + " kept changing while it was being renewed.", null);
    }
}
