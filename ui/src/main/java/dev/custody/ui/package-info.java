/** The operator's console. Its pages call the same services as the API, and decide nothing about any file. */
@NullMarked
package dev.custody.ui;

import org.jspecify.annotations.NullMarked;
