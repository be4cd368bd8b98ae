/** The only module that deletes: the deletion queue, sweeps, plans, and the fence that guards each writable root. */
@NullMarked
package dev.custody.cleanup;

import org.jspecify.annotations.NullMarked;
