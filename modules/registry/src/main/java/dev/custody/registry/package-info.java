/** Checkpoints, the files that they have, the reasons that keep them, and their release. */
@NullMarked
package dev.custody.registry;

import org.jspecify.annotations.NullMarked;
