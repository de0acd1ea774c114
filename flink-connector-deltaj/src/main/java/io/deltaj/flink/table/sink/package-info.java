/** The planner's side of writing: what a statement asks of the sink. */
@NullMarked
package io.deltaj.flink.table.sink;

import org.jspecify.annotations.NullMarked;
