package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.mark.MarkPointer;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.flink.sink.writer.PropertyCheck;
import io.deltaj.log.AppendOnly;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.SqlText;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.stats.FileFilter;
import io.deltaj.log.stats.FileStats;

import org.apache.flink.annotation.Internal;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Deletes whole partitions, or all rows, by removing their files from the log. The change feed
 * needs no files for that: its readers take the rows of removed files as deleted.
 */
@Internal
public final class WholeFileDeletion {
    private static final String DELETED_ROWS = "numDeletedRows";

    private final TableOptions options;
    private final ZoneId zone;
    private final DeltaLog log;

    public WholeFileDeletion(TableOptions options, ZoneId zone) {
        this.zone = zone;
        this.options = options;
        this.log = options.table().open();
    }

    /** Returns whether partition values alone decide a condition. It changes nothing. */
    public boolean canDelete(Expression condition) {
        return FileFilter.of(log.update().requireTable().getMetadata(), condition)
                .partitionsDecide();
    }

    /** Returns the number of deleted rows, if the log has it. */
    public Optional<Long> delete(Expression condition) {
        String predicate = SqlText.print(condition);
        return run(
                condition, Operation.of("DELETE").withParameter("predicate", List.of(predicate)));
    }

    public void truncate() {
        run(Expressions.alwaysTrue(), Operation.of("TRUNCATE"));
    }

    private Optional<Long> run(Expression condition, Operation operation) {
        Transaction transaction = Transaction.start(log, log.update().requireTable());
        AppendOnly.checkRowsMayChange(options.table(), transaction.metadata());
        PropertyCheck.run(options, transaction.snapshot());
        FileFilter filter =
                FileFilter.of(TableZone.seenFrom(zone, transaction.metadata()), condition);
        List<AddFile> files = transaction.markFilesAsRead(filter).toList();
        for (AddFile file : files) {
            if (!filter.matchesAll(file)) {
                throw TableError.cannot(
                                "delete from",
                                options.table(),
                                "the partition values %s of %s do not decide %s",
                                file.partitionValues(),
                                file.path(),
                                SqlText.print(condition))
                        .remedy("If the table was just replaced, run the statement again");
            }
        }
        CommitContent removal = of(files, operation);
        List<Action> actions = new ArrayList<>(removal.actions());
        if (condition.equals(Expressions.alwaysTrue())) {
            actions.addAll(MarkPointer.forget(transaction.snapshot()));
        }
        if (!actions.isEmpty()) {
            String note = options.find(DeltaOptions.SINK_USER_METADATA).orElse(null);
            transaction.commit(actions, removal.operation().withUserMetadata(note));
            log.awaitMaintenance();
        }
        return Optional.ofNullable(removal.operation().metrics().get(DELETED_ROWS))
                .map(Long::valueOf);
    }

    /** Returns the removal of these files, with its metrics. */
    public static CommitContent of(List<AddFile> files, Operation operation) {
        StatementEdits changes = new StatementEdits();
        boolean counted = true;
        for (AddFile file : files) {
            OptionalLong rows = FileStats.liveRecords(file);
            counted &= rows.isPresent();
            changes.matchedRows += rows.orElse(0);
            changes.deletions.add(new FileDeletion(file, null));
        }
        Operation described =
                counted ? operation.withMetric(DELETED_ROWS, changes.matchedRows) : operation;
        return new CommitContent(changes.actions(), changes.addMetricsTo(described), false);
    }
}
