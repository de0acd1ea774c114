package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.Snapshot;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Writes one subtask's part of a MERGE. */
final class MergeWriter implements EditingWriter {
    private static final int SHOWN_COLUMNS = 3;

    private final WriterContext context;
    private final Snapshot read;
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
        this.read = read;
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
                                "several source rows match one target row (%.200s), so the result would depend on their order",
                                editor.show(file, index, identifyingColumns()))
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

    /** Returns the primary key, or else the stored columns that ON names, or else the first few. */
    private RowType identifyingColumns() {
        StructType schema = read.getSchema();
        List<StructField> fields =
                Stream.of(
                                PrimaryKey.storedIn(context.log().root(), read.getMetadata())
                                        .columns(),
                                plan.joinColumns(),
                                schema.names().stream().limit(SHOWN_COLUMNS).toList())
                        .map(
                                names ->
                                        names.stream()
                                                .flatMap(name -> schema.find(name).stream())
                                                .distinct()
                                                .toList())
                        .filter(found -> !found.isEmpty())
                        .findFirst()
                        .orElseThrow();
        return TypeMapping.toFlink(new StructType(fields));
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

    @Override
    public RowEditor editor() {
        return editor;
    }
}
