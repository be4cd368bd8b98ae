/** Work that outlives a request: operations, schedules, idempotency keys and the audit log. */
@NullMarked
package dev.custody.operations;

import org.jspecify.annotations.NullMarked;
