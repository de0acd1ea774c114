package io.deltaj.flink.sync.wire;

import io.deltaj.common.TableError;
import io.deltaj.flink.sync.event.SourceTable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.util.stream.IntStream;

/**
 * Gives a job's rows Flink's binary form, and refuses those that are not of their declared type.
 */
@Internal
public final class SourceRows {
    private final SourceTable table;
    private final RowType type;
    private final int[] decimals;
    private @Nullable RowDataSerializer serializer;

    public SourceRows(SourceTable table, RowType type) {
        this.table = table;
        this.type = type;
        this.decimals =
                IntStream.range(0, type.getFieldCount())
                        .filter(i -> type.getTypeAt(i) instanceof DecimalType)
                        .toArray();
    }

    /** The result is valid until the next call. */
    public BinaryRowData encode(RowData row) {
        if (row.getArity() != type.getFieldCount()) {
            throw mismatch("it has %d fields".formatted(row.getArity()));
        }
        if (row instanceof BinaryRowData binary) {
            return binary;
        }
        if (serializer == null) {
            serializer = new RowDataSerializer(type);
        }
        try {
            checkDecimals(row);
            return serializer.toBinaryRow(row);
        } catch (ClassCastException e) {
            throw mismatch(String.valueOf(e.getMessage()));
        }
    }

    /** The binary form has no scale, so a value of another scale would silently change. */
    private void checkDecimals(RowData row) {
        for (int i : decimals) {
            DecimalType declared = (DecimalType) type.getTypeAt(i);
            if (!row.isNullAt(i)) {
                DecimalData value = row.getDecimal(i, declared.getPrecision(), declared.getScale());
                if (value.scale() != declared.getScale()
                        || value.precision() != declared.getPrecision()) {
                    throw mismatch(
                            "`%s` is a DECIMAL(%d, %d)"
                                    .formatted(
                                            type.getFieldNames().get(i),
                                            value.precision(),
                                            value.scale()));
                }
            }
        }
    }

    private IllegalArgumentException mismatch(String difference) {
        return TableError.in(
                        table,
                        "a row is not of its schema %s: %s",
                        type.asSummaryString(),
                        difference)
                .as(IllegalArgumentException::new)
                .remedy(
                        "Give each row the schema that describes it, and values of Flink's internal types, such as StringData");
    }
}
