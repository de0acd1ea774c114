package io.deltaj.flink.sync.step;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.sink.committable.TxnVersions;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * What the writers send to the aggregator, and the aggregator to the committers. Flink CDC needs
 * one type for both.
 */
@Internal
public sealed interface SyncMessage {
    /**
     * All that one writer has for a barrier.
     *
     * @param steps each table's are in order
     */
    record Written(List<Step> steps) implements SyncMessage {}

    /**
     * All that one table has for a checkpoint.
     *
     * @param commits in their order
     * @param finishesDrop whether to delete the table afterwards, because it is marked as dropped
     *     and the input has ended
     */
    record Commits(
            TableName table,
            String tableId,
            long checkpointId,
            List<StepCommit> commits,
            boolean finishesDrop)
            implements SyncMessage {
        /** Whether they are all that a job without checkpoints has for the table. */
        public boolean endsOnlyRun() {
            return !commits.isEmpty()
                    && commits.get(commits.size() - 1).committable().version() == TxnVersions.ONLY;
        }

        /** Stays short, because Flink prints committables in logs and errors. */
        @Override
        public String toString() {
            return commits.size() + " commits to " + table;
        }
    }
}
