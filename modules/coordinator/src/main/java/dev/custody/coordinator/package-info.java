/** Runs the checkpoints of native pipelines: jobs, triggers, acknowledgements, completion and failure counting. */
@NullMarked
package dev.custody.coordinator;

import org.jspecify.annotations.NullMarked;
