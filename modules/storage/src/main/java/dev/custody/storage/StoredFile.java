package dev.custody.storage;

import java.time.Instant;

/** A file as a store saw it. The time is the same whether it came from a listing or from a look at the file. */
public record StoredFile(Location location, long size, Instant modifiedAt) {}
