package dev.custody.example;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDBException;

/** The result, read from the shards in one pass and in bounded memory. */
final class Report {

    private record Entry(String word, long count) {}

    private final NavigableSet<Entry> commonest =
            new TreeSet<>(Comparator.comparingLong(Entry::count).reversed().thenComparing(Entry::word));
    private long total;
    private long distinct;

    private Report() {}

    /** Writes a line of word, tab and count for every word to the output, if there is one. */
    static Report of(List<Shard> shards, int top, @Nullable Path output) throws IOException, RocksDBException {
        Report report = new Report();
        try (Writer all = output == null ? Writer.nullWriter() : Files.newBufferedWriter(output)) {
            for (Shard shard : shards) {
                shard.forEach((word, count) -> {
                    all.write(word + "\t" + count + "\n");
                    report.add(new Entry(word, count), top);
                });
            }
        }
        return report;
    }

    private void add(Entry entry, int top) {
        total += entry.count();
        distinct++;
        commonest.add(entry);
        if (commonest.size() > top) {
            commonest.pollLast();
        }
    }

    void print(PrintWriter out) {
        commonest.forEach(entry -> out.printf(Locale.ROOT, "%,12d  %s%n", entry.count(), entry.word()));
        out.printf(Locale.ROOT, "%,d words, %,d distinct%n", total, distinct);
        out.flush();
    }
}
