package io.deltaj.flink.sync.wire;

import io.deltaj.common.TableError;
import io.deltaj.flink.sync.event.SourceTable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.util.stream.IntStream;

/**
 * Gives a job's rows Flink's binary form, and refuses those that are not of their declared type.
 */
@Internal
public final class SourceRows {
    /** There is one encoder for each table, and its buffer never shrinks. */
    private static final int MAX_KEPT_BYTES = 16 << 10;

    private final SourceTable table;
    private final RowType type;
    private final int[] decimals;
    private @Nullable RowDataSerializer serializer;

    public SourceRows(SourceTable table, RowType type) {
        this.table = table;
        this.type = type;
        this.decimals =
                IntStream.range(0, type.getFieldCount())
                        .filter(i -> hasDecimal(type.getTypeAt(i)))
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
            BinaryRowData encoded = serializer.toBinaryRow(row);
            if (encoded.getSizeInBytes() > MAX_KEPT_BYTES) {
                serializer = null;
            }
            return encoded;
        } catch (ClassCastException e) {
            throw mismatch(String.valueOf(e.getMessage()));
        }
    }

    /** The binary form has no scale, so a value of another scale would silently change. */
    private void checkDecimals(RowData row) {
        for (int i : decimals) {
            checkField(row, type, i, type.getFields().get(i).getName());
        }
    }

    private void checkField(RowData row, RowType rowType, int field, String column) {
        if (row.isNullAt(field)) {
            return;
        }
        LogicalType declared = rowType.getTypeAt(field);
        // The usual case needs no getter.
        check(
                declared instanceof DecimalType decimal
                        ? row.getDecimal(field, decimal.getPrecision(), decimal.getScale())
                        : RowData.createFieldGetter(declared, field).getFieldOrNull(row),
                declared,
                column);
    }

    private void check(@Nullable Object value, LogicalType declared, String column) {
        if (value instanceof DecimalData decimal && declared instanceof DecimalType wanted) {
            if (decimal.scale() != wanted.getScale()
                    || decimal.precision() != wanted.getPrecision()) {
                throw mismatch(
                        "`%s` has a DECIMAL(%d, %d)"
                                .formatted(column, decimal.precision(), decimal.scale()));
            }
        } else if (value instanceof RowData row && declared instanceof RowType fields) {
            for (int i = 0; i < fields.getFieldCount(); i++) {
                checkField(row, fields, i, column);
            }
        } else if (value instanceof ArrayData array && declared instanceof ArrayType list) {
            checkElements(array, list.getElementType(), column);
        } else if (value instanceof MapData map && declared instanceof MapType entries) {
            checkElements(map.keyArray(), entries.getKeyType(), column);
            checkElements(map.valueArray(), entries.getValueType(), column);
        }
    }

    private void checkElements(ArrayData array, LogicalType declared, String column) {
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(declared);
        for (int i = 0; i < array.size(); i++) {
            if (!array.isNullAt(i)) {
                check(getter.getElementOrNull(array, i), declared, column);
            }
        }
    }

    private static boolean hasDecimal(LogicalType type) {
        return type instanceof DecimalType
                || type.getChildren().stream().anyMatch(SourceRows::hasDecimal);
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
