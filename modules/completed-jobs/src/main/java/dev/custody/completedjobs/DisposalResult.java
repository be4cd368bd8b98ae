package dev.custody.completedjobs;

import dev.custody.storage.Location;

/** What the disposal of a savepoint ends with, whatever the kind of its pipeline. */
public record DisposalResult(long checkpoint, Location location, long deleted, long deletedBytes) {}
