/** The {@code flink-scan} command. */
@NamedInterface
@NullMarked
package dev.custody.flink.cli;

import org.jspecify.annotations.NullMarked;
import org.springframework.modulith.NamedInterface;
