/**
 * Reads one file of a table as Flink rows. A {@link io.deltaj.flink.data.read.ReadPlan} says which
 * columns, a {@link io.deltaj.flink.data.read.FileSlice} which rows.
 */
@NullMarked
package io.deltaj.flink.data.read;

import org.jspecify.annotations.NullMarked;
