/** The edge of the server: how the API describes itself, its place behind a proxy, and errors that reach no route. */
@NullMarked
package dev.custody.web;

import org.jspecify.annotations.NullMarked;
