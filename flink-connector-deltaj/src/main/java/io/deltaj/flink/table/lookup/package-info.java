/**
 * Lookup joins, answered from a copy of the table that each subtask keeps up to date on its heap.
 */
@NullMarked
package io.deltaj.flink.table.lookup;

import org.jspecify.annotations.NullMarked;
