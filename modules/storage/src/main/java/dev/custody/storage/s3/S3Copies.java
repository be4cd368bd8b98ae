package dev.custody.storage.s3;

import dev.custody.storage.Deleter.Move;
import dev.custody.storage.Location;
import dev.custody.storage.StorageException;
import dev.custody.storage.StorageException.Kind;
import dev.custody.storage.Store;
import dev.custody.storage.StoredFile;
import dev.custody.storage.provider.ParallelRequests;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.CopyObjectRequest;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.S3Response;
import software.amazon.awssdk.services.s3.model.UploadPartCopyRequest;

/** Copies objects within a bucket, side by side, without their bytes passing through Custody. */
final class S3Copies {

    /** S3's limit for a copy in one request. */
    private static final long MAX_SINGLE_BYTES = 5L << 30;

    private static final long PART_BYTES = 1L << 30;
    private static final int MAX_PARTS = 10_000;
    private static final int PARALLEL_COPIES = 32;

    /** A copy gets time for its size at this rate, on top of what any call gets. */
    private static final int SLOWEST_BYTES_PER_SECOND = 4 << 20;

    private final S3Bucket bucket;
    private final S3Clients clients;
    private final Store store;
    private final Executor copying = ParallelRequests.threads("s3-copy", PARALLEL_COPIES);

    /** The look at each source runs ahead of the copies, so that it adds nothing to their latency. */
    private final Executor looking = ParallelRequests.threads("s3-copy-head", PARALLEL_COPIES);

    S3Copies(Location root, S3Clients clients, Store store) {
        this.bucket = S3Bucket.of(root);
        this.clients = clients;
        this.store = store;
    }

    /** Returns the files whose copies a look at the store has not confirmed, or that have been written since, each with its cause. */
    Map<Location, StorageException> copyAll(List<Move> moves) {
        Attempts attempts = new Attempts();
        CompletableFuture.allOf(moves.stream()
                        .map(move -> CompletableFuture.supplyAsync(() -> attempts.of(move, () -> lookAt(move)), looking)
                                .thenAcceptAsync(
                                        head -> head.ifPresent(source -> attempts.of(move, () -> copy(move, source))),
                                        copying))
                        .toArray(CompletableFuture[]::new))
                .join();
        Map<Location, StorageException> failures = attempts.failures;
        List<Move> answered = moves.stream()
                .filter(move -> !failures.containsKey(move.from()))
                .toList();
        Map<Location, StoredFile> copies =
                store.statAll(answered.stream().map(Move::to).toList());
        // The copies of a batch can take minutes, and a delete would take whatever has the name by then.
        Map<Location, StoredFile> sources =
                store.statAll(answered.stream().map(Move::from).toList());
        for (Move move : answered) {
            StoredFile copy = copies.get(move.to());
            if (copy == null || copy.size() != move.file().size()) {
                failures.put(
                        move.from(),
                        StorageException.cannot(
                                "move", move.from(), "the store does not show its whole copy at " + move.to()));
            } else if (!isSame(move.file(), sources.getOrDefault(move.from(), move.file()))) {
                failures.put(move.from(), justWritten(move));
            }
        }
        return failures;
    }

    private static boolean isSame(StoredFile seen, StoredFile now) {
        return now.size() == seen.size() && now.modifiedAt().equals(seen.modifiedAt());
    }

    private static StorageException justWritten(Move move) {
        return StorageException.cannot("move", move.from(), "it has just been written");
    }

    /** The requests of one batch. Once the store as a whole has failed one, no more are made. */
    private static final class Attempts {

        private final Map<Location, StorageException> failures = new ConcurrentHashMap<>();
        private volatile @Nullable StorageException outage;

        <T> Optional<T> of(Move move, Supplier<T> request) {
            StorageException failure = outage;
            try {
                if (failure == null) {
                    return Optional.of(request.get());
                }
            } catch (StorageException e) {
                failure = e;
                if (S3Errors.concernsWholeStore(e)) {
                    outage = e;
                }
            }
            failures.put(move.from(), failure);
            return Optional.empty();
        }
    }

    /** A copy gets the bucket's default encryption and the standard class unless told otherwise, and only a HEAD shows the object's own. */
    private HeadObjectResponse lookAt(Move move) {
        String from = bucket.keyForUrl("move", move.from());
        HeadObjectResponse head = call(
                move,
                s3 -> s3.headObject(request -> request.bucket(bucket.name()).key(from)));
        StoredFile now = bucket.file(from, head.contentLength(), head.lastModified(), head.storageClassAsString());
        if (!isSame(move.file(), now)) {
            throw justWritten(move);
        }
        if (S3StorageClasses.isArchived(head)) {
            throw StorageException.cannot(
                    "move", move.from(), "it is archived, and must be restored in S3 before it can be copied");
        }
        return head;
    }

    private S3Response copy(Move move, HeadObjectResponse head) {
        String from = bucket.key(move.from());
        String to = bucket.keyForUrl("move a file to", move.to());
        if (head.contentLength() > MAX_SINGLE_BYTES) {
            return copyInParts(move, from, to, head);
        }
        CopyObjectRequest.Builder request = CopyObjectRequest.builder()
                .sourceBucket(bucket.name())
                .sourceKey(from)
                .copySourceIfMatch(head.eTag())
                .destinationBucket(bucket.name())
                .destinationKey(to)
                .serverSideEncryption(head.serverSideEncryptionAsString())
                .ssekmsKeyId(head.ssekmsKeyId())
                .bucketKeyEnabled(head.bucketKeyEnabled())
                .storageClass(S3StorageClasses.forCopy(head))
                .overrideConfiguration(call -> call.apiCallTimeout(timeFor(head.contentLength())));
        return unlessTaken(
                move,
                (s3, condition) -> s3.copyObject(request.ifNoneMatch(condition).build()));
    }

    private S3Response copyInParts(Move move, String from, String to, HeadObjectResponse head) {
        String upload = call(
                        move,
                        s3 -> s3.createMultipartUpload(request -> request.bucket(bucket.name())
                                .key(to)
                                .contentType(head.contentType())
                                .contentEncoding(head.contentEncoding())
                                .metadata(head.metadata())
                                .serverSideEncryption(head.serverSideEncryptionAsString())
                                .ssekmsKeyId(head.ssekmsKeyId())
                                .bucketKeyEnabled(head.bucketKeyEnabled())
                                .storageClass(S3StorageClasses.forCopy(head))))
                .uploadId();
        try {
            long size = head.contentLength();
            long partBytes = Math.max(PART_BYTES, size / MAX_PARTS + 1);
            List<CompletedPart> parts = new ArrayList<>();
            for (long start = 0; start < size; start += partBytes) {
                UploadPartCopyRequest part = UploadPartCopyRequest.builder()
                        .sourceBucket(bucket.name())
                        .sourceKey(from)
                        .copySourceIfMatch(head.eTag())
                        .copySourceRange("bytes=" + start + "-" + (Math.min(size, start + partBytes) - 1))
                        .destinationBucket(bucket.name())
                        .destinationKey(to)
                        .uploadId(upload)
                        .partNumber(parts.size() + 1)
                        .overrideConfiguration(call -> call.apiCallTimeout(timeFor(partBytes)))
                        .build();
                String eTag = call(move, s3 -> s3.uploadPartCopy(part))
                        .copyPartResult()
                        .eTag();
                parts.add(CompletedPart.builder()
                        .partNumber(part.partNumber())
                        .eTag(eTag)
                        .build());
            }
            return unlessTaken(
                    move,
                    (s3, condition) -> s3.completeMultipartUpload(request -> request.bucket(bucket.name())
                            .key(to)
                            .uploadId(upload)
                            .multipartUpload(all -> all.parts(parts))
                            .ifNoneMatch(condition)));
        } catch (StorageException e) {
            abort(move, to, upload, e);
            throw e;
        }
    }

    private void abort(Move move, String to, String upload, StorageException cause) {
        try {
            call(
                    move,
                    s3 -> s3.abortMultipartUpload(
                            request -> request.bucket(bucket.name()).key(to).uploadId(upload)));
        } catch (StorageException e) {
            cause.addSuppressed(e);
        }
    }

    /** Many stores that honour {@code If-None-Match} on a write refuse it on a copy. With those, a look just before has to do. */
    private S3Response unlessTaken(Move move, BiFunction<S3Client, @Nullable String, S3Response> write) {
        try {
            return call(move, s3 -> write.apply(s3, move.mayBeTaken() ? "*" : null));
        } catch (StorageException e) {
            if (!move.mayBeTaken()
                    || e.kind() != Kind.UNSUPPORTED
                    || store.stat(move.to()).isPresent()) {
                throw e;
            }
            return call(move, s3 -> write.apply(s3, null));
        }
    }

    private <T> T call(Move move, Function<S3Client, T> request) {
        return S3Errors.call("move", move.from(), () -> request.apply(clients.retrying()));
    }

    private static Duration timeFor(long bytes) {
        return S3Clients.CALL_TIMEOUT.plusSeconds(bytes / SLOWEST_BYTES_PER_SECOND);
    }
}
