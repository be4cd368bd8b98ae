/** Flink's REST API and its job archives. Nothing here touches the database or decides anything. */
@NullMarked
package dev.custody.flink.cluster;

import org.jspecify.annotations.NullMarked;
