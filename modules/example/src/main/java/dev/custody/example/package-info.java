/** A word count whose state lives in RocksDB. {@code Counts} is the part that Custody's client talks to. */
@NullMarked
package dev.custody.example;

import org.jspecify.annotations.NullMarked;
