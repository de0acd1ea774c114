package io.deltaj.flink.sync.alter;

import io.deltaj.common.Internal;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.step.Alteration;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Columns that a source added with defaults, which its older rows have there.
 *
 * @param columns has only those columns
 * @param before a row that precedes this position and lacks the columns is such an older row
 */
@Internal
public record AddedDefault(Alteration.Extend columns, SourcePosition before) {
    /** Takes an alteration whose fill is not empty. */
    public static AddedDefault of(Alteration.Extend extend, SourcePosition before) {
        Fill fill = Fill.of(extend);
        return new AddedDefault(
                new Alteration.Extend(fill.columns(), Fill.bytesOf(fill.rowType(), fill.values())),
                before);
    }

    public RowType rowType() {
        return Fill.of(columns).rowType();
    }

    public RowData values() {
        return Fill.of(columns).values();
    }
}
