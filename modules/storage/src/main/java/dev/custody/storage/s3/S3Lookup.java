package dev.custody.storage.s3;

import dev.custody.storage.Location;
import dev.custody.storage.StorageException;
import dev.custody.storage.StorageException.Kind;
import dev.custody.storage.StoredFile;
import dev.custody.storage.provider.ParallelRequests;
import dev.custody.storage.s3.S3KeyRanges.Range;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.S3Object;

/** Finds out which of some keys exist: with listings where they lie close together, and with HEADs where not. */
final class S3Lookup {

    /** A page that settles fewer keys than this costs more than their HEADs. */
    private static final int KEYS_WORTH_A_PAGE = 10;

    private static final int PARALLEL_HEADS = 32;
    private static final int PARALLEL_RANGES = 16;

    private final Location root;
    private final S3Bucket bucket;
    private final S3Clients clients;
    private final ParallelRequests heads;
    private final ParallelRequests pages;
    private final S3KeyRanges ranges;

    S3Lookup(Location root, S3Clients clients, S3KeyRanges ranges) {
        this.ranges = ranges;
        this.root = root;
        this.bucket = S3Bucket.of(root);
        this.clients = clients;
        this.heads = new ParallelRequests(root, "s3-head", PARALLEL_HEADS);
        this.pages = new ParallelRequests(root, "s3-range", PARALLEL_RANGES);
    }

    Map<Location, StoredFile> find(Collection<Location> files) {
        Map<Range, NavigableSet<String>> byRange = new HashMap<>();
        files.stream()
                .filter(file -> !file.equals(root))
                .map(bucket::key)
                .filter(key -> !S3Bucket.isDirectoryMarker(key))
                .forEach(key -> byRange.computeIfAbsent(
                                ranges.around(key), range -> new TreeSet<>(S3KeyRanges.LISTING_ORDER))
                        .add(key));
        Map<Location, StoredFile> found = new HashMap<>();
        forEachRange(byRange.values(), this::settle).forEach(found::putAll);
        return found;
    }

    /** Asks about ranges of keys side by side, and answers in their order. */
    <R, T> List<T> forEachRange(Collection<R> all, Function<R, T> question) {
        return pages.answers(List.copyOf(all), question.andThen(Optional::of));
    }

    private Map<Location, StoredFile> settle(NavigableSet<String> wanted) {
        Map<Location, StoredFile> found = new HashMap<>();
        boolean bucketSeen = false;
        // After a poor page, ever longer runs of HEADs go between pages, so sparse keys waste few of them.
        int run = PARALLEL_HEADS;
        while (wanted.size() >= KEYS_WORTH_A_PAGE) {
            int before = wanted.size();
            settleByPage(wanted, found);
            bucketSeen = true;
            if (before - wanted.size() < KEYS_WORTH_A_PAGE) {
                settleByHeads(wanted, run, found);
                run *= 2;
            } else {
                run = PARALLEL_HEADS;
            }
        }
        settleByHeads(wanted, wanted.size(), found);
        if (!bucketSeen && found.isEmpty()) {
            requireBucket();
        }
        return found;
    }

    /** Lists one page from just before the first key, and settles every key that the page reaches. */
    private void settleByPage(NavigableSet<String> wanted, Map<Location, StoredFile> found) {
        String first = wanted.first();
        String directory = first.substring(0, first.lastIndexOf('/') + 1);
        while (!wanted.last().startsWith(directory)) {
            directory = directory.substring(0, directory.lastIndexOf('/', directory.length() - 2) + 1);
        }
        String justBefore = first.substring(0, first.offsetByCodePoints(first.length(), -1));
        ListObjectsV2Response page =
                page(first, bucket.listing(directory).startAfter(justBefore.equals(directory) ? null : justBefore));
        for (S3Object object : page.contents()) {
            if (wanted.remove(object.key())) {
                StoredFile file = bucket.file(object);
                found.put(file.location(), file);
            }
        }
        if (!Boolean.TRUE.equals(page.isTruncated())) {
            wanted.clear();
        } else if (!page.contents().isEmpty()) {
            wanted.headSet(page.contents().get(page.contents().size() - 1).key())
                    .clear();
        }
    }

    private void settleByHeads(NavigableSet<String> wanted, int count, Map<Location, StoredFile> found) {
        List<String> keys = new ArrayList<>();
        while (keys.size() < count && !wanted.isEmpty()) {
            keys.add(wanted.pollFirst());
        }
        heads.answers(keys, this::head).forEach(file -> found.put(file.location(), file));
    }

    /** Each takes a HEAD, since many stores refuse a listing that asks for the state of restores. */
    Set<Location> archived(List<Location> files) {
        return Set.copyOf(heads.answers(
                files.stream().map(bucket::key).toList(),
                key -> headers(key).filter(S3StorageClasses::isArchived).map(head -> bucket.location(key))));
    }

    private Optional<StoredFile> head(String key) {
        if (S3Bucket.isAmbiguousInUrl(key)) {
            // A key sorts before all others that start with it.
            return page(key, bucket.listing(key).maxKeys(1)).contents().stream()
                    .filter(object -> object.key().equals(key))
                    .map(bucket::file)
                    .findFirst();
        }
        return headers(key)
                .map(head -> bucket.file(key, head.contentLength(), head.lastModified(), head.storageClassAsString()));
    }

    private Optional<HeadObjectResponse> headers(String key) {
        try {
            return Optional.of(S3Errors.call(
                    "look at",
                    bucket.location(key),
                    () -> clients.retrying()
                            .headObject(r -> r.bucket(bucket.name()).key(key))));
        } catch (StorageException e) {
            if (S3Errors.status(e) != 404) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private ListObjectsV2Response page(String key, ListObjectsV2Request.Builder request) {
        return S3Errors.call(
                "look at", bucket.location(key), () -> clients.retrying().listObjectsV2(request.build()));
    }

    /** The 404 of a HEAD has no body to say whether the key or its whole bucket is missing. */
    private void requireBucket() {
        try {
            S3Errors.call("look in", root, () -> clients.retrying().headBucket(r -> r.bucket(bucket.name())));
        } catch (StorageException e) {
            int status = S3Errors.status(e);
            if (status == 404) {
                throw StorageException.cannot("look in", root, Kind.FAILED, "S3 answered 404 NoSuchBucket", e);
            }
            // A policy may allow only the root's prefix, and a bucket that refuses does exist.
            if (status != 403) {
                throw e;
            }
        }
    }
}
