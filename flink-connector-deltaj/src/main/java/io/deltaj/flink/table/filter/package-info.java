/** Translates the planner's filters into expressions on a Delta table. */
@NullMarked
package io.deltaj.flink.table.filter;

import org.jspecify.annotations.NullMarked;
