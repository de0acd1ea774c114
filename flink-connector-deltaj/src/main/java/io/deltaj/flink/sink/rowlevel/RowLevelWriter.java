package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.Snapshot;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.stream.IntStream;

/** Writes one subtask's part of a DELETE or UPDATE. */
final class RowLevelWriter implements EditingWriter {
    private final int assignedCount;
    private final ProjectedRowData newValues;
    private final RowEditor editor;

    RowLevelWriter(WriterContext context, Snapshot read, RowType assigned) {
        TableOptions options = context.spec().options();
        this.assignedCount = assigned.getFieldCount();
        this.newValues = ProjectedRowData.from(IntStream.range(0, assignedCount).toArray());
        UpdatePlan plan = assignedCount == 0 ? null : new UpdatePlan(options, read, assigned);
        this.editor =
                new RowEditor(context, read, FileSettings.of(options, read), assigned, plan, true);
    }

    @Override
    public void write(RowData row) throws IOException {
        StringData path = row.getString(assignedCount);
        long index = row.getLong(assignedCount + 1);
        if (assignedCount == 0) {
            editor.delete(path, index);
        } else {
            editor.update(path, index, newValues.replaceRow(row));
        }
    }

    @Override
    public WriteResult flush(boolean endOfInput) throws IOException {
        return editor.finish().toResult();
    }

    @Override
    public RowEditor editor() {
        return editor;
    }
}
