/**
 * The planner's side of writing: turns INSERT, DELETE, UPDATE and TRUNCATE into a sink or a commit.
 */
@NullMarked
package io.deltaj.flink.table.sink;

import org.jspecify.annotations.NullMarked;
