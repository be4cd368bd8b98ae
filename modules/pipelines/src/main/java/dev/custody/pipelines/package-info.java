/** Pipelines, their jobs, the locations that they claim, and the lock that orders every change to one. */
@NullMarked
package dev.custody.pipelines;

import org.jspecify.annotations.NullMarked;
