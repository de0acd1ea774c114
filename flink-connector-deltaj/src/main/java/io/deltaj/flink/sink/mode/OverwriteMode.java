package io.deltaj.flink.sink.mode;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.AppendOnly;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Wraps the append or upsert mode, and removes the old rows in the commit that adds the new ones.
 */
@Internal
public final class OverwriteMode implements WriteMode {
    private static final long serialVersionUID = 1L;

    /** The kind of statement. Each constant says which files the commit removes. */
    public enum Kind {
        /** The files that match the static partition, or all files if there is none. */
        STATIC,
        /** The files of the partitions that get rows. */
        DYNAMIC,
        /**
         * Like {@link #STATIC}, but the commit fails if it would remove a partition that gets no
         * rows and is not named in full. Spark would remove such a partition, and Flink's file sink
         * would keep it.
         */
        UNSPECIFIED,
        /** Nothing, because the table is new. */
        CREATE,
        /** All files, along with the table's definition. */
        REPLACE
    }

    private static final String NAME_PREFIX = "overwrite and ";

    private final WriteMode rows;
    private final Kind kind;
    private final LinkedHashMap<String, String> staticPartition;

    public OverwriteMode(WriteMode rows, Kind kind, Map<String, String> staticPartition) {
        this.rows = rows;
        this.kind = kind;
        this.staticPartition = new LinkedHashMap<>(staticPartition);
    }

    @Override
    public String name() {
        return NAME_PREFIX + rows.name();
    }

    @Override
    public boolean canCommit(String mode, Snapshot table) {
        return mode.startsWith(NAME_PREFIX)
                && rows.canCommit(mode.substring(NAME_PREFIX.length()), table);
    }

    @Override
    public boolean commitsOnceAtEnd() {
        return true;
    }

    @Override
    public PrimaryKey key() {
        return rows.key();
    }

    @Override
    public boolean takesPartialRows() {
        return rows.takesPartialRows();
    }

    @Override
    public List<String> unstoredFields() {
        return rows.unstoredFields();
    }

    @Override
    public Map<String, String> newTableProperties() {
        return rows.newTableProperties();
    }

    @Override
    public void checkExisting(TableRef table, Metadata current) {
        if (kind != Kind.CREATE) {
            AppendOnly.checkRowsMayChange(table, current);
        }
    }

    @Override
    public void check(TableRef table, Metadata metadata) {
        rows.check(table, metadata);
    }

    @Override
    public DataStream<RowData> distribute(DataStream<RowData> input, RowType rowType) {
        return rows.distribute(input, rowType);
    }

    @Override
    public ModeWriter createWriter(WriterContext context) throws IOException {
        return rows.createWriter(context);
    }

    @Override
    public ModeCommitter createCommitter(CommitterContext context) throws IOException {
        return new OverwriteCommitter(
                context, rows.createCommitter(context), kind, staticPartition);
    }
}
