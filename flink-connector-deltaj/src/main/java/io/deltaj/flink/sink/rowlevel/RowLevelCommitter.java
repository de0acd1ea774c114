package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.conflict.ConcurrentDeleteDeleteException;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.feature.TableProperty;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;

/**
 * Commits a statement if the table's metadata is unchanged and it would still match the same rows.
 */
final class RowLevelCommitter implements ModeCommitter {
    private final DeltaLog log;
    private final Snapshot read;
    private final boolean update;
    private final ZoneId zone;
    private final @Nullable Expression condition;

    /** Null if any concurrent change to the rows is a conflict. */
    private final @Nullable ConcurrentMatches matches;

    /** This and {@link #followed} outlive an attempt, so that the next reads only newer commits. */
    private @Nullable ConcurrentDeletes concurrent;

    private @Nullable FollowedRows followed;

    RowLevelCommitter(
            CommitterContext context,
            Snapshot read,
            boolean update,
            @Nullable Expression condition) {
        this.log = context.log();
        this.read = read;
        this.update = update;
        this.zone = context.zone();
        this.condition = condition;
        // Under Serializable, blind appends and changes to any row that was read conflict too.
        boolean serializable =
                TableProperty.ISOLATION_LEVEL.get(read.getMetadata()).equals("Serializable");
        this.matches =
                condition == null || serializable
                        ? null
                        : new ConcurrentMatches(log, read, context.zone(), condition);
    }

    @Override
    public CommitContent prepare(CommitAttempt attempt) throws IOException {
        StatementEdits changes = StatementEdits.of(attempt);
        if (!changes.deletions.isEmpty()) {
            try {
                reconcile(changes, attempt.snapshot());
            } catch (ConcurrentDeleteDeleteException conflict) {
                changes = StatementEdits.of(attempt);
                if (!followCompactions(changes, attempt.snapshot())) {
                    throw conflict;
                }
            }
            if (matches != null) {
                matches.checkUpTo(attempt.snapshot().getVersion());
            }
        }
        Operation operation =
                update
                        ? Operation.of("UPDATE").withMetric("numUpdatedRows", changes.matchedRows)
                        : Operation.of("DELETE").withMetric("numDeletedRows", changes.matchedRows);
        return new CommitContent(changes.actions(), changes.addMetricsTo(operation), false, true);
    }

    /**
     * Merges concurrent deletions of other rows into the changes, and throws any other conflict.
     */
    private void reconcile(StatementEdits changes, Snapshot latest) throws IOException {
        Transaction statement = Transaction.start(log, read);
        List<Action> unmerged = changes.actions();
        if (matches == null) {
            statement.readWholeTable();
        } else if (latest.getVersion() > read.getVersion()
                && !FileDeletion.remaining(changes.deletions).isEmpty()) {
            if (concurrent == null) {
                concurrent = new ConcurrentDeletes(log, changes.deletions);
            }
            Set<String> merged = concurrent.mergeInto(changes.deletions);
            unmerged.removeIf(action -> concerns(action, merged));
        }
        statement.checkConflicts(unmerged, latest);
    }

    /** Returns false if a matched row is gone, or cannot be followed. */
    private boolean followCompactions(StatementEdits changes, Snapshot latest) throws IOException {
        if (matches == null || condition == null) {
            return false;
        }
        Transaction.start(log, read).checkConflicts(changes.newFiles, latest);
        if (followed == null) {
            followed = FollowedRows.of(log, read, zone, condition, changes).orElse(null);
        }
        if (followed == null || !followed.followUpTo(latest.getVersion())) {
            return false;
        }
        followed.rebase(changes.deletions);
        return true;
    }

    private static boolean concerns(Action action, Set<String> paths) {
        return (action instanceof AddFile add && paths.contains(add.key().path()))
                || (action instanceof RemoveFile remove && paths.contains(remove.key().path()));
    }
}
