/** The Custody server. Each package below this one is a module. */
@NullMarked
package dev.custody;

import org.jspecify.annotations.NullMarked;
