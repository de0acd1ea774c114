package io.deltaj.flink.sync.event;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Something that happened to a source table. The sink applies each table's events in the order in
 * which one subtask emits them.
 */
@PublicEvolving
public sealed interface SyncEvent {
    /** Returns the table, which only an {@link Unreadable} event may lack. */
    @Nullable SourceTable table();

    /** Returns a row that is put or deleted, as its kind says. */
    static RowChange row(SourceTable table, SourceSchema schema, RowData row) {
        return new RowChange(table, schema, row, List.of(), null);
    }

    /**
     * A row that is put or deleted, as its kind says. The table gains the schema's new columns and
     * wider types first. A column that the schema lacks stays, and is null in this row. A delete
     * needs only the key's values.
     *
     * @param row may be reused once the event is emitted
     * @param unchanged the columns whose values the source left out, and which keep their stored
     *     values. They are null in the row
     * @param repeated whether the source has gone back in its log, so that the table may have later
     *     changes of this row
     */
    record RowChange(
            SourceTable table,
            SourceSchema schema,
            RowData row,
            List<String> unchanged,
            @Nullable SourcePosition position,
            boolean repeated)
            implements SyncEvent {
        public RowChange(
                SourceTable table,
                SourceSchema schema,
                RowData row,
                List<String> unchanged,
                @Nullable SourcePosition position) {
            this(table, schema, row, unchanged, position, false);
        }

        public RowChange asRepeated() {
            return new RowChange(table, schema, row, unchanged, position, true);
        }

        public RowChange keeping(List<String> columns) {
            return new RowChange(table, schema, row, List.copyOf(columns), position, repeated);
        }

        public RowChange at(SourcePosition place) {
            return new RowChange(table, schema, row, unchanged, place, repeated);
        }
    }

    /** Creates the table, or adds and widens columns, as a row of this schema would. */
    record DefineTable(SourceTable table, SourceSchema schema) implements SyncEvent, Serializable {}

    /** Renames a top-level column, which keeps its values. */
    record RenameColumn(SourceTable table, String column, String newName)
            implements SyncEvent, Serializable {}

    /** Drops a top-level column. */
    record DropColumn(SourceTable table, String column) implements SyncEvent, Serializable {}

    /** Deletes all rows. */
    record TruncateTable(SourceTable table, @Nullable SourcePosition position)
            implements SyncEvent, Serializable {
        public TruncateTable(SourceTable table) {
            this(table, null);
        }
    }

    /** Drops the table. A later row creates a new one. */
    record DropTable(SourceTable table) implements SyncEvent, Serializable {}

    /**
     * Input that says nothing that the sink can apply. It fails the job, or is set aside under
     * {@code sink.on-bad-row} = {@code reject}.
     *
     * @param input what arrived, by the names of its parts, such as {@code key} and {@code value}
     * @param cause a clause such as "the event is not JSON"
     * @param remedy a sentence without its full stop
     */
    record Unreadable(
            @Nullable SourceTable table, Map<String, String> input, String cause, String remedy)
            implements SyncEvent, Serializable {
        public Unreadable {
            input = Collections.unmodifiableMap(new LinkedHashMap<>(input));
        }
    }
}
