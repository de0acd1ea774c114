/**
 * The source. The builder resolves its settings to a query, the planner turns the log into file
 * slices in a fixed order, the enumerator packs the slices into splits, and readers emit their
 * rows.
 */
@NullMarked
package io.deltaj.flink.source;

import org.jspecify.annotations.NullMarked;
