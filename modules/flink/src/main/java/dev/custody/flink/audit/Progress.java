package dev.custody.flink.audit;

/** Hears how far a scan is. It may throw to stop the scan. */
@FunctionalInterface
public interface Progress {

    Progress NONE = (step, done, total) -> {};

    enum Step {
        /** Counts files, and has no total. */
        LISTING,
        /** Counts directories that hold, or may hold, a {@code _metadata}. */
        READING,
        /** Counts files. */
        JUDGING
    }

    void at(Step step, long done, long total);
}
