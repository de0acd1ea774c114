package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.stats.FileFilter;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/**
 * Commits a MERGE under Spark's rules: it conflicts with a commit that removes or changes a file
 * that it read, or that adds one that it would have read. A row that a MERGE only read still
 * decides what it inserts, so the finer rules of DELETE and UPDATE do not apply.
 */
final class MergeCommitter implements ModeCommitter {
    static final String SOURCE_ROWS = "numSourceRows";
    static final String UPDATED_ROWS = "numTargetRowsUpdated";
    static final String DELETED_ROWS = "numTargetRowsDeleted";

    private final CommitterContext context;
    private final Snapshot read;
    private final ClausePlan plan;
    private final Expression filter;
    private final Operation operation;
    private final long startMillis;

    /** It outlives an attempt, so that the next reads only newer files. */
    private @Nullable NewKeyCheck keys;

    MergeCommitter(
            CommitterContext context,
            Snapshot read,
            ClausePlan plan,
            Expression filter,
            Operation operation,
            long startMillis) {
        this.context = context;
        this.read = read;
        this.plan = plan;
        this.filter = filter;
        this.operation = operation;
        this.startMillis = startMillis;
    }

    @Override
    public CommitContent prepare(CommitAttempt attempt) throws IOException {
        StatementEdits changes = StatementEdits.of(attempt);
        List<Action> actions = changes.actions();
        if (!actions.isEmpty() || !attempt.metadata().equals(attempt.snapshot().getMetadata())) {
            Transaction statement = Transaction.start(context.log(), read);
            statement
                    .markFilesAsRead(
                            FileFilter.of(
                                    TableZone.seenFrom(context.zone(), read.getMetadata()), filter))
                    .close();
            statement.checkConflicts(actions, attempt.snapshot());
            checkKeys(attempt, changes);
        }
        return new CommitContent(actions, describe(changes), false, true);
    }

    private void checkKeys(CommitAttempt attempt, StatementEdits changes) throws IOException {
        PrimaryKey key = PrimaryKey.storedIn(context.options().table(), attempt.metadata());
        boolean setsKey =
                plan.clauses().stream()
                        .filter(clause -> count(changes, clause.action()) > 0)
                        .anyMatch(
                                clause -> mayGiveNewKey(clause, key, attempt.metadata().schema()));
        if (!key.isEmpty() && setsKey) {
            if (keys == null) {
                keys = NewKeyCheck.of(context, attempt.metadata(), key, changes);
            }
            keys.checkAgainst(attempt.snapshot());
        }
    }

    private static boolean mayGiveNewKey(MergeClause clause, PrimaryKey key, StructType schema) {
        boolean generated =
                key.fieldsIn(schema).orElseThrow().stream()
                        .anyMatch(
                                field ->
                                        field.metadata()
                                                .containsKey(FieldKeys.GENERATION_EXPRESSION));
        return clause.action() == MergeAction.INSERT
                || clause.assignments().stream()
                        .anyMatch(set -> generated || key.contains(set.path().get(0)));
    }

    private Operation describe(StatementEdits changes) {
        long inserted = count(changes, MergeAction.INSERT);
        long updated =
                count(changes, MergeAction.MATCHED_UPDATE)
                        + count(changes, MergeAction.UNMATCHED_UPDATE);
        long deleted =
                count(changes, MergeAction.MATCHED_DELETE)
                        + count(changes, MergeAction.UNMATCHED_DELETE);
        Operation described =
                operation
                        .withMetric(SOURCE_ROWS, changes.counts.getOrDefault(SOURCE_ROWS, 0L))
                        .withMetric(UPDATED_ROWS, updated)
                        .withMetric(DELETED_ROWS, deleted)
                        .withMetric("numOutputRows", inserted + updated + changes.copiedRows)
                        .withMetric(
                                "executionTimeMs",
                                Math.max(0, System.currentTimeMillis() - startMillis));
        for (MergeAction action : MergeAction.values()) {
            described = described.withMetric(action.metric(), count(changes, action));
        }
        return changes.addMergeMetricsTo(described);
    }

    private static long count(StatementEdits changes, MergeAction action) {
        return changes.counts.getOrDefault(action.metric(), 0L);
    }

    @Override
    public void close() throws IOException {
        if (keys != null) {
            keys.close();
        }
    }
}
