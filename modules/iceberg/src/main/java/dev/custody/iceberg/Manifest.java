package dev.custody.iceberg;

import dev.custody.storage.Location;

/**
 * A manifest as a manifest list describes it. With its length, one that was repaired in place is not taken for the
 * one in the cache.
 *
 * @param liveFiles how many it is said to have; 0 if an old list does not say
 */
record Manifest(Location location, long length, long liveFiles) {}
