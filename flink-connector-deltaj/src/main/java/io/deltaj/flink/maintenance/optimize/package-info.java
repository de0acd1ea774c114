/**
 * OPTIMIZE. The caller's process plans bins from a snapshot and commits; a batch job rewrites the
 * bins in parallel.
 */
@NullMarked
package io.deltaj.flink.maintenance.optimize;

import org.jspecify.annotations.NullMarked;
