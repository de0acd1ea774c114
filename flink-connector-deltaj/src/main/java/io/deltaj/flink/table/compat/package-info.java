/**
 * Runs DDL that was written for the Delta project's own connectors, delta-flink 3.3 and 4.4. Their
 * options and types are translated, and deltaj's source and sink do the work.
 */
@NullMarked
package io.deltaj.flink.table.compat;

import org.jspecify.annotations.NullMarked;
