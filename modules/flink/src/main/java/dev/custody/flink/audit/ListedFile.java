package dev.custody.flink.audit;

import java.time.Instant;

/** A file without its name, kept small because a scan holds one for every file. The index numbers it within the scan. */
final class ListedFile {

    private final int index;
    private long size;
    private long second;
    private int nano;

    ListedFile(int index) {
        this.index = index;
    }

    void saw(long size, Instant modifiedAt) {
        this.size = size;
        this.second = modifiedAt.getEpochSecond();
        this.nano = modifiedAt.getNano();
    }

    int index() {
        return index;
    }

    long size() {
        return size;
    }

    Instant modifiedAt() {
        return Instant.ofEpochSecond(second, nano);
    }
}
