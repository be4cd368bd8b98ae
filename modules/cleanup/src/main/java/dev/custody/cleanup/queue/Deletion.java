package dev.custody.cleanup.queue;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.custody.cleanup.Condemned;
import dev.custody.cleanup.fence.MarkerProtocol;
import dev.custody.cleanup.plan.Proofs;
import dev.custody.cleanup.trash.TrashMoves;
import dev.custody.cleanup.undo.KeptFiles;
import dev.custody.platform.Outages;
import dev.custody.platform.Problem;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import dev.custody.storage.StorageException;
import dev.custody.storage.StoredFile;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One worker's attempt at one batch. This is the only code that takes a file from its owner's directory. */
final class Deletion {

    private static final Logger log = LoggerFactory.getLogger(Deletion.class);

    /** What the workers of one root share. */
    record RootContext(Root root, MarkerProtocol marker, DeletionPace pace, DeletionMeters meters) {}

    /** What the workers of all roots share. */
    record Services(
            BatchClaims batches,
            Proofs proofs,
            KeptFiles kept,
            TrashMoves trash,
            EmptyDirectories directories,
            CleanupSettings settings) {}

    private final RootContext in;
    private final Services services;
    private final Batch batch;
    private final UUID claim;
    private final BatchClaims.Outcome outcome;
    private boolean onlyThrottled = true;
    private boolean onlyThisNodesFault = true;

    Deletion(RootContext in, Services services, Batch batch, UUID claim) {
        this.in = in;
        this.services = services;
        this.batch = batch;
        this.claim = claim;
        this.outcome = new BatchClaims.Outcome(
                batch.plan() != null && !in.root().trashFor().isZero());
    }

    /** Deleting twice is harmless, so a batch that is given back, or whose node dies, is simply begun again. */
    void run() {
        List<Condemned> all = batch.files();
        for (List<Condemned> files : Lists.partition(all, in.pace().filesPerRequest())) {
            Uninterruptibles.sleepUninterruptibly(in.pace().book(files.size(), System.nanoTime()));
            try {
                if (!delete(files)) {
                    services.batches().unclaim(batch, claim);
                    return;
                }
            } catch (RuntimeException e) {
                failAll(files, e);
            }
        }
        Retry retry = onlyThisNodesFault
                ? Retry.uncounted(batch.attempts())
                : Retry.after(batch.attempts(), onlyThrottled, services.settings());
        if (services.batches().settle(batch, claim, outcome, retry)) {
            in.meters()
                    .add(
                            all.stream()
                                    .filter(file -> outcome.removed(file.location()))
                                    .toList(),
                            outcome.trashed());
        }
    }

    /** The checks run from the slowest to the quickest, so that each is as fresh as it can be when the files go. */
    private boolean delete(List<Condemned> files) {
        Optional<Proofs.Dated> proof = services.proofs().of(batch);
        List<Location> locations = files.stream().map(Condemned::location).toList();
        Map<Location, String> needed =
                new HashMap<>(proof.map(dated -> dated.proof().spare(locations)).orElse(Map.of()));
        needed.putAll(services.kept().inBatch(batch.id()));
        Map<Location, StoredFile> present = lookAtGuarded(files);
        if (batch.plan() != null && !batch.firstAttempt()) {
            services.trash()
                    .settle(locations.stream()
                            .filter(file -> !present.containsKey(file))
                            .toList());
        }
        List<Location> doomed = files.stream()
                .filter(file -> isDoomed(file, present.get(file.location()), needed.get(file.location())))
                .map(Condemned::location)
                .toList();
        Instant provenAt = proof.map(Proofs.Dated::at).orElse(null);
        BooleanSupplier mayProceed = () -> in.marker().renewSince(batch.condemnedAt())
                && services.batches().mayProceed(in.root(), batch, claim, provenAt);
        Optional<Map<Location, StorageException>> errors =
                mayProceed.getAsBoolean() ? remove(doomed, present, mayProceed) : Optional.empty();
        if (errors.isEmpty()) {
            return false;
        }
        errors.get().forEach(this::fail);
        if (errors.get().values().stream().anyMatch(Deletion::isThrottling)) {
            in.pace().throttled();
        } else {
            in.pace().accepted();
        }
        prune(doomed);
        return true;
    }

    private Map<Location, StoredFile> lookAtGuarded(List<Condemned> files) {
        List<Location> guarded = files.stream()
                .filter(file -> file.modifiedAt() != null)
                .map(Condemned::location)
                .toList();
        return guarded.isEmpty() ? Map.of() : in.root().store().statAll(guarded);
    }

    /**
     * A file is spared if it is needed after all, or was written since the scan. One that is gone is left out, so that no new
     * file of that name is hit. It counts as deleted if an earlier attempt may have done that.
     */
    private boolean isDoomed(Condemned file, @Nullable StoredFile now, @Nullable String whyNeeded) {
        if (file.modifiedAt() != null && now == null) {
            if (batch.firstAttempt()) {
                outcome.alreadyGone().add(file.location());
            }
        } else if (whyNeeded != null) {
            outcome.spared().put(file.location(), whyNeeded);
        } else if (now != null && !isSame(file, now)) {
            outcome.spared().put(file.location(), "Its size or time changed after the scan.");
        } else {
            return true;
        }
        return false;
    }

    private static boolean isSame(Condemned judged, StoredFile now) {
        return judged.size() == now.size() && Objects.equals(judged.modifiedAt(), BatchStore.micros(now.modifiedAt()));
    }

    /** Returns the files that may remain, or empty if a move was called off. */
    private Optional<Map<Location, StorageException>> remove(
            List<Location> doomed, Map<Location, StoredFile> present, BooleanSupplier mayProceed) {
        UUID plan = batch.plan();
        if (doomed.isEmpty()) {
            return Optional.of(Map.of());
        }
        if (plan == null || !outcome.trashed()) {
            return Optional.of(in.root().deleter().delete(doomed));
        }
        List<StoredFile> files =
                doomed.stream().map(file -> requireNonNull(present.get(file))).toList();
        return services.trash().move(in.root(), plan, batch.stage(), files, mayProceed);
    }

    private void prune(List<Location> deleted) {
        Location boundary = batch.pruneBelow();
        // Native workers write no markers, so on S3 the release of a checkpoint spends no request on looking for them.
        if (boundary != null && (in.root().deleter().mayKeepEmptyDirectories() || batch.plan() != null)) {
            services.directories().prune(in.root(), boundary, deleted);
        }
    }

    private void failAll(List<Condemned> files, RuntimeException failure) {
        if (Outages.isDatabase(failure)) {
            throw failure;
        }
        if (isThrottling(failure)) {
            in.pace().throttled();
        } else if (!(failure instanceof StorageException || failure instanceof Problem)) {
            log.error("Deletion batch {} met an unexpected failure", batch.id(), failure);
        }
        files.stream().map(Condemned::location).filter(outcome::removed).forEach(file -> fail(file, failure));
    }

    private void fail(Location file, RuntimeException cause) {
        outcome.failed().put(file, Retry.cause(cause));
        onlyThrottled &= isThrottling(cause);
        onlyThisNodesFault &= Retry.isThisNodesFault(cause);
    }

    private static boolean isThrottling(RuntimeException failure) {
        return failure instanceof StorageException storage && storage.kind() == StorageException.Kind.THROTTLED;
    }
}
