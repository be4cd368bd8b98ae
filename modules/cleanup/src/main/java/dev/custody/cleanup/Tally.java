package dev.custody.cleanup;

/** How far the queue has come with some files. Sweeps count as one file each in {@code pending} and {@code failed}. */
public record Tally(long pending, long failed, long deleted, long deletedBytes, long spared) {}
