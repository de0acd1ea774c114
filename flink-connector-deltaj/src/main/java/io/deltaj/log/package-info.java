/**
 * Delta's transaction log, without Flink. {@link io.deltaj.log.DeltaLog} is the way in: snapshots,
 * changes, time travel and transactions.
 */
@NullMarked
package io.deltaj.log;

import org.jspecify.annotations.NullMarked;
