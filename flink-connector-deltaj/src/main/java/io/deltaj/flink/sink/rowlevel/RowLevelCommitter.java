package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.sink.mode.Changes;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.flink.sink.mode.WriteResult;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.txn.Transaction;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Commits a statement unless a file that it changes, or the metadata, has changed since. */
record RowLevelCommitter(DeltaLog log, Snapshot read, boolean update) implements ModeCommitter {

    @Override
    public Changes prepare(CommitAttempt attempt) throws IOException {
        FileChanges changes = new FileChanges();
        for (WriteResult result : attempt.results()) {
            changes.add(result);
        }
        List<Action> actions = changes.actions();
        if (!actions.isEmpty()) {
            Transaction statement = Transaction.start(log, read);
            if (TableProperty.ISOLATION_LEVEL.get(read.getMetadata()).equals("Serializable")) {
                // Only Flink knows the condition, so any new row may have matched it.
                statement.readWholeTable();
            }
            statement.checkConflicts(actions, attempt.snapshot());
        }
        return new Changes(
                actions,
                update ? "UPDATE" : "DELETE",
                Map.of(),
                changes.metrics(update),
                false,
                true);
    }
}
