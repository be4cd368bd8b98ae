/** Expires the snapshots of Iceberg tables and finds their orphans. Iceberg chooses the snapshots, and this module the files. */
@NullMarked
package dev.custody.iceberg;

import org.jspecify.annotations.NullMarked;
