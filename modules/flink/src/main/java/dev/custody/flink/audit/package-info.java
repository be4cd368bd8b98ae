/** Says of every file in Flink's state directories whether it is needed. It uses no database, and only reads. */
@NamedInterface
@NullMarked
package dev.custody.flink.audit;

import org.jspecify.annotations.NullMarked;
import org.springframework.modulith.NamedInterface;
