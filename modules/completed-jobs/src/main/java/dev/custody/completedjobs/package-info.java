/** What outlasts a job: its record, its savepoints, and its pipeline's restore point. The routes here serve every kind of pipeline. */
@NullMarked
package dev.custody.completedjobs;

import org.jspecify.annotations.NullMarked;
