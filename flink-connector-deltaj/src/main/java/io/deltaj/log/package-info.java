/**
 * Delta's transaction log, without Flink. {@link io.deltaj.log.DeltaLog} is the entry point for
 * snapshots, changes, time travel and transactions.
 *
 * <p>Every commit takes one path. {@link io.deltaj.log.Transaction} validates the actions. {@code
 * CommitLoop} puts them at the next version and, after a lost race, has {@code ConflictChecker}
 * decide whether they may move to a later one. On a conflict, {@link io.deltaj.log.CommitRetry}
 * runs the caller's whole operation again.
 */
@NullMarked
package io.deltaj.log;

import org.jspecify.annotations.NullMarked;
