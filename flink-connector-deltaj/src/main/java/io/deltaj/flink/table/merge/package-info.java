/**
 * MERGE, which Flink lacks. The statement is split into its clauses, and becomes a query that joins
 * source and target and tells for each row which clause applies. Flink parses and evaluates the
 * expressions.
 */
@NullMarked
package io.deltaj.flink.table.merge;

import org.jspecify.annotations.NullMarked;
