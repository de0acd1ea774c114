package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.sink.mode.Changes;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.flink.sink.mode.WriteResult;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.txn.Transaction;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Commits a statement if it would still match the same rows, in the same files and under the same
 * metadata.
 */
final class RowLevelCommitter implements ModeCommitter {
    private final DeltaLog log;
    private final Snapshot read;
    private final boolean update;

    /** Null if any row of the table may have decided which rows match. */
    private final @Nullable ConcurrentMatches matches;

    /** Kept over the attempts, so that each reads only the commits that beat the one before. */
    private @Nullable ConcurrentDeletes concurrent;

    RowLevelCommitter(
            CommitterContext context,
            Snapshot read,
            boolean update,
            @Nullable Expression condition) {
        this.log = context.log();
        this.read = read;
        this.update = update;
        // At this level a blind append conflicts too, and so does any change to a row that was
        // read.
        boolean serializable =
                TableProperty.ISOLATION_LEVEL.get(read.getMetadata()).equals("Serializable");
        this.matches =
                condition == null || serializable
                        ? null
                        : new ConcurrentMatches(log, read, context.zone(), condition);
    }

    @Override
    public Changes prepare(CommitAttempt attempt) throws IOException {
        FileChanges changes = new FileChanges();
        for (WriteResult result : attempt.results()) {
            changes.add(result);
        }
        if (!changes.replaced.isEmpty()) {
            reconcile(changes, attempt.snapshot());
        }
        return new Changes(
                changes.actions(),
                update ? "UPDATE" : "DELETE",
                Map.of(),
                changes.metrics(update),
                false,
                true);
    }

    private void reconcile(FileChanges changes, Snapshot latest) throws IOException {
        Transaction statement = Transaction.start(log, read);
        List<Action> unsettled = changes.actions();
        if (matches == null) {
            statement.readWholeTable();
        } else if (latest.getVersion() > read.getVersion() && !changes.marked.isEmpty()) {
            if (concurrent == null) {
                concurrent = new ConcurrentDeletes(log, changes.marked);
            }
            Set<String> merged = concurrent.mergeInto(changes);
            unsettled.removeIf(action -> concerns(action, merged));
        }
        statement.checkConflicts(unsettled, latest);
        if (matches != null) {
            matches.checkUpTo(latest.getVersion());
        }
    }

    private static boolean concerns(Action action, Set<String> paths) {
        return (action instanceof AddFile add && paths.contains(add.key().path()))
                || (action instanceof RemoveFile remove && paths.contains(remove.key().path()));
    }
}
