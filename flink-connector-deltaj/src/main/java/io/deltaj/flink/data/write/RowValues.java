package io.deltaj.flink.data.write;

import io.deltaj.common.Internal;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;

import java.util.stream.IntStream;

/**
 * Shows Flink rows of one type to expressions that are bound to a schema, matching fields by name.
 */
@Internal
public final class RowValues {
    private final ProjectedRowData current;
    private final InputValues values;

    public RowValues(Location table, TableColumns columns, RowType rowType) {
        this.current = ProjectedRowData.from(IntStream.range(0, rowType.getFieldCount()).toArray());
        this.values = new InputValues(table, columns, rowType, current);
    }

    /** The result is valid until the next call. */
    public Evaluator.Row of(RowData row) {
        current.replaceRow(row);
        return values;
    }
}
