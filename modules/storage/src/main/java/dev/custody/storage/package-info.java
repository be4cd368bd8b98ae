/** Where files are: locations, the roots that confine them, and a store for each root. */
@NullMarked
package dev.custody.storage;

import org.jspecify.annotations.NullMarked;
