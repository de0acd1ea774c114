package io.deltaj.flink.sync.alter;

import io.deltaj.common.Internal;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.step.Alteration;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;

/**
 * Columns that a source added with defaults, which its older rows have there.
 *
 * @param columns has only those columns
 * @param before a row that precedes this position and lacks the columns is such an older row
 * @param firstColumns all columns of the row that created the table, if the defaults are that row's
 *     and its source hides renames. Otherwise none
 */
@Internal
public record AddedDefault(
        Alteration.Extend columns, SourcePosition before, List<String> firstColumns) {
    /** Takes an alteration whose fill is not empty. */
    public static AddedDefault of(Alteration.Extend extend, SourcePosition before) {
        Fill fill = Fill.of(extend);
        return new AddedDefault(
                new Alteration.Extend(fill.columns(), Fill.bytesOf(fill.rowType(), fill.values())),
                before,
                List.of());
    }

    public AddedDefault amongFirst(List<String> all) {
        return new AddedDefault(columns, before, List.copyOf(all));
    }

    public RowType rowType() {
        return Fill.of(columns).rowType();
    }

    public RowData values() {
        return Fill.of(columns).values();
    }
}
