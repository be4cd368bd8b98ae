/** Flink deployments: their state directories, and the scans that turn them into plans. */
@NullMarked
package dev.custody.flink;

import org.jspecify.annotations.NullMarked;
