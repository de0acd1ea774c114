/**
 * The source. A builder resolves options to a query, the planner turns the log into file slices in
 * one fixed order, the enumerator packs them into splits, and readers emit their rows.
 */
@NullMarked
package io.deltaj.flink.source;

import org.jspecify.annotations.NullMarked;
