/** Flink deployments: their jobs as Custody watches them, and the scans that turn their state directories into plans. */
@NullMarked
package dev.custody.flink;

import org.jspecify.annotations.NullMarked;
