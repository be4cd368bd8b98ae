package dev.custody.cleanup;

import static java.util.Objects.requireNonNull;

import dev.custody.platform.Problem;
import dev.custody.storage.Root;
import dev.custody.storage.StorageException;
import dev.custody.storage.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The marker protocol for one writable root: note a nonce in Postgres, write it on condition that the marker is still
 * the one read, and confirm it. It needs no lock across nodes, since all of them write the same noted nonce.
 */
final class Fence {

    private static final int MAX_TRIES = 10;

    /** Lets the batches of a large backlog share one renewal. */
    private static final Duration SHARED_FOR = Duration.ofSeconds(2);

    /** No copy of the database from before {@code notedAt} knows the nonce that it wrote. */
    private record Renewal(Instant notedAt, long nanos) {

        boolean isYoungerThan(Duration age) {
            return System.nanoTime() - nanos < age.toNanos();
        }
    }

    private final Root root;
    private final RootStore rows;
    private final BiConsumer<Root, String> freeze;
    private volatile @Nullable Renewal last;
    private volatile @Nullable String outage;
    private volatile boolean probed;

    Fence(Root root, RootStore rows, BiConsumer<Root, String> freeze) {
        this.root = root;
        this.rows = rows;
        this.freeze = freeze;
    }

    /** Whether this node has recognized the root since it started. */
    boolean isRecognized() {
        return last != null;
    }

    /** Why the last renewal did not reach the store. */
    @Nullable
    String outage() {
        return outage;
    }

    synchronized void renewIfOlderThan(Duration age) {
        Renewal renewal = last;
        if (renewal == null || !renewal.isYoungerThan(age)) {
            renew();
        }
    }

    /**
     * Moves the marker on before files are deleted, so that every copy of the database from before they were condemned
     * is refused from now on. Returns false if the root is frozen.
     */
    synchronized boolean renewSince(Instant condemnedAt) {
        // The first renewal may only finish with a nonce that was noted earlier. The second cannot.
        for (int renewals = 0; renewals < 2; renewals++) {
            Renewal renewal = last;
            if (renewal != null && renewal.notedAt().isAfter(condemnedAt) && renewal.isYoungerThan(SHARED_FOR)) {
                return true;
            }
            if (!renew()) {
                return false;
            }
        }
        return true;
    }

    /** Compares the marker without moving it, and returns the fault, if there is one, once the root is frozen for it. */
    Optional<String> check() {
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            RootStore.Row expected = rows.get(root);
            Optional<String> fault = Marker.fault(root.store().readVersioned(Marker.in(root)), expected);
            if (fault.isEmpty() || freezeUnlessOvertaken(expected, fault.get())) {
                return fault;
            }
        }
        throw contended();
    }

    /** Makes the root this database's, whoever had it. Another database that uses it freezes at its next renewal. */
    synchronized void takeOver() {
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
            if (rows.get(root).frozenReason() != null) {
                return false;
            }
            RootStore.Row noted = rows.noteNextNonce(root);
            Optional<Store.Versioned> found = root.store().readVersioned(Marker.in(root));
            Optional<String> fault = Marker.fault(found, noted);
            if (fault.isPresent()) {
                freezeUnlessOvertaken(noted, fault.get());
            } else if (!probed && !ConditionalWrites.workIn(root)) {
                freeze.accept(root, ConditionalWrites.MISSING);
            } else if (write(noted, found)) {
                probed = true;
                return true;
            }
        }
        throw contended();
    }

    /** A write that reports a failed condition may have happened all the same, which the next read shows. */
    private boolean write(RootStore.Row noted, Optional<Store.Versioned> found) {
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
            rows.confirmNonce(root, next);
            last = new Renewal(noted.notedAt(), System.nanoTime());
        }
        return written;
    }

    /** Another node may have moved both the row and the marker on between our two reads, and that is no fault. */
    private boolean freezeUnlessOvertaken(RootStore.Row expected, String fault) {
        boolean real = rows.get(root).hasSameNonces(expected);
        if (real) {
            freeze.accept(root, fault);
        }
        return real;
    }

    private StorageException contended() {
        return new StorageException(
                StorageException.Kind.FAILED, Marker.in(root) + " kept changing while it was being renewed.", null);
    }
}
