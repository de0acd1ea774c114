/**
 * Commits one table's files exactly once. The aggregator gathers a checkpoint's files and gives
 * them a {@code txn} version. The committer commits them unless the table has that version already.
 */
@NullMarked
package io.deltaj.flink.sink.commit;

import org.jspecify.annotations.NullMarked;
