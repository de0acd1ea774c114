/**
 * Applies alterations: to a definition, which writers and committers must do alike, and to a table.
 */
@NullMarked
package io.deltaj.flink.sync.alter;

import org.jspecify.annotations.NullMarked;
