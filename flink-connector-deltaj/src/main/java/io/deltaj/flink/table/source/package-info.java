/** The planner's side of reading: pushdown, and the checks that need the SQL session. */
@NullMarked
package io.deltaj.flink.table.source;

import org.jspecify.annotations.NullMarked;
