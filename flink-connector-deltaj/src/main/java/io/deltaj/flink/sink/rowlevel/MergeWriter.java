package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.Snapshot;
import io.deltaj.log.dv.DeletionVector;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Writes one subtask's part of a MERGE. */
final class MergeWriter implements ModeWriter {
    private final WriterContext context;
    private final ClausePlan plan;
    private final @Nullable MergeRows rows;
    private final RowEditor editor;

    /** The rows that a source row matches, by file. It is null if several may match one. */
    private final @Nullable Map<StringData, DeletionVector> matched;

    private final long[] rowsByClause;
    private long sourceRows;

    MergeWriter(WriterContext context, Snapshot read, ClausePlan plan) {
        FileSettings files =
                FileSettings.of(
                        context.spec().options(), read, context.metadata(), context.protocol());
        this.context = context;
        this.plan = plan;
        this.rows =
                plan.onlyDeletes() ? null : new MergeRows(plan, files, context.spec().writeZone());
        this.editor =
                new RowEditor(context, read, files, plan.inputType(), rows, !plan.onlyInserts());
        this.matched = plan.allowsSeveralMatches() ? null : new HashMap<>();
        this.rowsByClause = new long[plan.clauses().size()];
    }

    @Override
    public void write(RowData row) throws IOException {
        int clause = row.getInt(ClausePlan.CLAUSE);
        if (clause == ClausePlan.SOURCE_COUNT) {
            sourceRows += row.getLong(ClausePlan.ROW_INDEX);
        } else if (row.isNullAt(ClausePlan.FILE)) {
            editor.insert(Objects.requireNonNull(rows).inserted(row));
            rowsByClause[clause]++;
        } else {
            change(clause, row.getString(ClausePlan.FILE), row.getLong(ClausePlan.ROW_INDEX), row);
        }
    }

    private void change(int clause, StringData file, long index, RowData row) throws IOException {
        if (matched != null) {
            DeletionVector seen = matched.get(file);
            if (seen == null) {
                seen = new DeletionVector();
                matched.put(BinaryStringData.fromString(file.toString()), seen);
            }
            if (!seen.add(index)) {
                throw TableError.cannot(
                                "merge into",
                                context.log().root(),
                                "several source rows match one target row (row %s of %s), so the result would depend on their order",
                                index,
                                file)
                        .remedy(
                                "Nothing was changed. Keep one source row for each target row, for example with ROW_NUMBER()");
            }
        }
        if (clause == ClausePlan.ONLY_MATCHED) {
            return;
        }
        if (!plan.clauses().get(clause).action().deletes()) {
            editor.update(file, index, row);
            rowsByClause[clause]++;
        } else if (editor.delete(file, index)) {
            rowsByClause[clause]++;
        }
    }

    @Override
    public WriteResult flush(boolean endOfInput) throws IOException {
        StatementEdits changes = editor.finish();
        changes.counts.put(MergeCommitter.SOURCE_ROWS, sourceRows);
        for (int i = 0; i < rowsByClause.length; i++) {
            changes.counts.merge(
                    plan.clauses().get(i).action().metric(), rowsByClause[i], Long::sum);
        }
        sourceRows = 0;
        Arrays.fill(rowsByClause, 0);
        return changes.toResult();
    }

    /** Does nothing, because the commit conflicts with any change of the table's metadata. */
    @Override
    public void changeLayout(WriterContext changed) {}

    @Override
    public long bufferedBytes() {
        return editor.bufferedBytes();
    }

    @Override
    public void close() throws IOException {
        editor.close();
    }
}
