/** Who may do what: tokens and their roles, the table of routes, and signing in to the console. */
@NullMarked
package dev.custody.access;

import org.jspecify.annotations.NullMarked;
