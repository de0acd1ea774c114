/** The planner's side of reading: what a query pushes into the scan, and what it may not ask. */
@NullMarked
package io.deltaj.flink.table.source;

import org.jspecify.annotations.NullMarked;
