/** Reads {@code _metadata} with Flink's own serializers, in a JVM that a damaged file may take down. */
@NullMarked
package dev.custody.flink.metadata;

import org.jspecify.annotations.NullMarked;
