package dev.custody.registry;

import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/** A set of file ids, at eight bytes each. */
final class FileIds {

    private final long[] sorted;

    private FileIds(long[] sorted) {
        this.sorted = sorted;
    }

    static FileIds of(LongStream ids) {
        long[] all = ids.toArray();
        Arrays.sort(all);
        int distinct = 0;
        for (long id : all) {
            if (distinct == 0 || all[distinct - 1] != id) {
                all[distinct++] = id;
            }
        }
        return new FileIds(Arrays.copyOf(all, distinct));
    }

    /** Its place in the set; negative if it is not there. */
    int indexOf(long id) {
        return Arrays.binarySearch(sorted, id);
    }

    boolean contains(long id) {
        return indexOf(id) >= 0;
    }

    int size() {
        return sorted.length;
    }

    boolean isEmpty() {
        return sorted.length == 0;
    }

    LongStream stream() {
        return Arrays.stream(sorted);
    }

    FileIds filter(LongPredicate test) {
        return new FileIds(stream().filter(test).toArray());
    }

    /** In parts small enough to read the rows of. */
    List<List<Long>> chunks() {
        return Lists.partition(Longs.asList(sorted), 10_000);
    }
}
