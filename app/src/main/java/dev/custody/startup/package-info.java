/** From settings to a process that can serve: the data directory, the database, the roots and the admin token. */
@NullMarked
package dev.custody.startup;

import org.jspecify.annotations.NullMarked;
