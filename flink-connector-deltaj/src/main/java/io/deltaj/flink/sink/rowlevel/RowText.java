package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.SqlText;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.StringJoiner;

/** Shows a stored row in an error, by values that the user can search for. */
final class RowText {
    private RowText() {}

    /** Reads some columns of a row, and returns a text such as {@code id = 3, city = 'Oslo'}. */
    static String of(DeltaLog log, Metadata metadata, RowType columns, AddFile file, long index)
            throws IOException {
        DeletionVector row = new DeletionVector();
        row.add(index);
        StringJoiner values = new StringJoiner(", ");
        DataFileReader.forEachBatch(
                log.storage(),
                ReadPlan.of(log.root(), metadata, columns),
                file,
                row,
                batch -> {
                    for (int i = 0; i < columns.getFieldCount(); i++) {
                        LogicalType type = columns.getTypeAt(i);
                        Object value = FlinkValues.toDelta(batch.row(0), i, type);
                        values.add(columns.getFieldNames().get(i) + " = " + print(value, type));
                    }
                });
        return values.toString();
    }

    private static String print(@Nullable Object value, LogicalType type) {
        return type.getChildren().isEmpty() && !type.is(LogicalTypeRoot.VARIANT)
                ? SqlText.print(Expressions.literal(value))
                : String.valueOf(value);
    }
}
