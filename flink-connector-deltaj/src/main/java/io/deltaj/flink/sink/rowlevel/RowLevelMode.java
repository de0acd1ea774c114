package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.Shuffle;
import io.deltaj.flink.sink.mode.WriteMode;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.AppendOnly;
import io.deltaj.log.Snapshot;
import io.deltaj.log.expr.Expression;

import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * Deletes or updates rows of one version. An input row has the new values, if any, and then the old
 * row's {@code _file_path} and {@code _row_index}.
 */
@Internal
public final class RowLevelMode implements WriteMode {
    private static final long serialVersionUID = 1L;

    private final ReadVersion read;
    private final RowType assigned;
    private final @Nullable Expression condition;

    private RowLevelMode(Snapshot read, RowType assigned, @Nullable Expression condition) {
        this.read = ReadVersion.of(read);
        this.assigned = assigned;
        this.condition = condition;
    }

    /**
     * Plans a statement, or throws if the table does not allow it.
     *
     * @param assigned the columns that an UPDATE sets; none for a DELETE
     * @param condition true for every row that the statement changes, and perhaps for others; null
     *     if other rows of the table also decide which rows change, as with a subquery
     */
    public static RowLevelMode of(
            TableOptions options, Snapshot read, RowType assigned, @Nullable Expression condition) {
        RowLevelMode mode = new RowLevelMode(read, assigned, condition);
        AppendOnly.checkRowsMayChange(options.table(), read.getMetadata());
        if (mode.isUpdate()) {
            checkKeyStays(
                    options,
                    PrimaryKey.storedIn(options.table(), read.getMetadata()),
                    assigned.getFieldNames());
            new UpdatePlan(options, read, assigned).writePlan();
        }
        return mode;
    }

    /** Refuses an UPDATE of a column of this primary key. */
    public static void checkKeyStays(TableOptions options, PrimaryKey key, List<String> assigned) {
        for (String column : assigned) {
            if (key.contains(column)) {
                throw options.invalid(
                                "UPDATE cannot set `%s`, a column of the primary key, as two rows could get one key",
                                column)
                        .remedy("Insert the new row and delete the old");
            }
        }
    }

    @Override
    public String name() {
        return isUpdate() ? "UPDATE" : "DELETE";
    }

    @Override
    public boolean commitsOnceAtEnd() {
        return true;
    }

    @Override
    public boolean addsRows() {
        return false;
    }

    /** One writer gets all rows of a file, because a commit can change a file only once. */
    @Override
    public DataStream<RowData> distribute(DataStream<RowData> input, RowType rowType) {
        int file = assigned.getFieldCount();
        return Shuffle.byHash(input, row -> row.getString(file).hashCode());
    }

    @Override
    public ModeWriter createWriter(WriterContext context) {
        return new RowLevelWriter(context, read.snapshotIn(context.log()), assigned);
    }

    @Override
    public ModeCommitter createCommitter(CommitterContext context) {
        return new RowLevelCommitter(
                context, read.snapshotIn(context.log()), isUpdate(), condition);
    }

    private boolean isUpdate() {
        return assigned.getFieldCount() > 0;
    }
}
