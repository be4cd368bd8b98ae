/** The {@code flink-scan} command. */
@NullMarked
package dev.custody.flink.cli;

import org.jspecify.annotations.NullMarked;
