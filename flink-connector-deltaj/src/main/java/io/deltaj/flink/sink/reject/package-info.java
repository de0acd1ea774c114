/**
 * Keeps the rows that a table refuses under {@code sink.on-bad-row} = {@code reject}, in a Delta
 * table of their own inside the table's folder.
 */
@NullMarked
package io.deltaj.flink.sink.reject;

import org.jspecify.annotations.NullMarked;
