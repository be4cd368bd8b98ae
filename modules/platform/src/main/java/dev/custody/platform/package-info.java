/** What every server module stands on: the conventions of the API, the database's clock, claims, chores and wake-ups. */
@NullMarked
package dev.custody.platform;

import org.jspecify.annotations.NullMarked;
