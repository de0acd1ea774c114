/**
 * The statistics of data files, and skipping by them. What deltaj writes are true bounds. What it
 * reads is loosened first by whatever other writers are known to cut off or round.
 */
@NullMarked
package io.deltaj.log.stats;

import org.jspecify.annotations.NullMarked;
