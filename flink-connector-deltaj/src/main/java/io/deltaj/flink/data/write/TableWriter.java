package io.deltaj.flink.data.write;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.data.file.FileLayout;
import io.deltaj.log.action.AddFile;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.LongVector;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/**
 * Writes rows into data files. Each partition's rows keep their order. A {@link BadRowException}
 * leaves nothing of its row behind. After any other exception the writer can only be closed, so
 * that a flush never silently lacks rows. Not thread-safe.
 */
@Internal
public final class TableWriter implements Closeable {
    /** In place of a row id or commit version: the row gets a fresh one from its commit. */
    public static final long FRESH = -1;

    private final PartitionedWriter writer;
    private final boolean hasRowIds;
    private final @Nullable DeclaredNotNull notNull;

    private TableWriter(
            Storage storage, WritePlan plan, WriterResources resources, boolean strict) {
        FileLayout layout = FileLayout.ofData(plan.files(), plan.preservesRowIds());
        this.writer = new PartitionedWriter(storage, plan, layout, resources);
        this.notNull = strict ? new DeclaredNotNull(plan) : null;
        this.hasRowIds = layout.hasRowIds();
    }

    public static TableWriter open(Storage storage, WritePlan plan, WriterResources resources) {
        return new TableWriter(storage, plan, resources, false);
    }

    /** Opens a writer that also refuses null where only the input's type says NOT NULL. */
    public static TableWriter openStrict(
            Storage storage, WritePlan plan, WriterResources resources) {
        return new TableWriter(storage, plan, resources, true);
    }

    /**
     * Copies a row, whatever its kind.
     *
     * @return a row handle, never negative, to look up in the result of the next {@link
     *     #flushWithPositions}
     */
    public long write(RowData row) throws IOException {
        return write(row, FRESH, FRESH);
    }

    /**
     * Copies a row with its row id and commit version, which are ignored unless the plan is {@link
     * WritePlan#ofUpdatedRows}.
     */
    public long write(RowData row, long rowId, long rowCommitVersion) throws IOException {
        checkDeclared(row);
        ColumnBatch batch = writer.beginRow(row);
        if (hasRowIds) {
            append(batch.column(batch.columnCount() - 2), rowId);
            append(batch.column(batch.columnCount() - 1), rowCommitVersion);
        }
        return writer.endRow();
    }

    /** Throws the {@link BadRowException} that {@link #write} would throw, and writes nothing. */
    public void check(RowData row) {
        checkDeclared(row);
        writer.check(row);
    }

    private void checkDeclared(RowData row) {
        if (notNull != null) {
            notNull.check(row);
        }
    }

    private static void append(ColumnVector vector, long value) {
        if (value == FRESH) {
            vector.appendNull();
        } else {
            ((LongVector) vector).append(value);
        }
    }

    /** Makes all rows since the last flush durable. The caller owns the returned files. */
    public List<AddFile> flush() throws IOException {
        return flushWithPositions().files();
    }

    public FlushOutput flushWithPositions() throws IOException {
        return writer.flush();
    }

    /** Returns the heap bytes held at the last memory check. Thread-safe. */
    public long bufferedBytes() {
        return writer.bufferedBytes();
    }

    /** Discards the rows since the last flush, and their files. */
    @Override
    public void close() throws IOException {
        writer.close();
    }
}
