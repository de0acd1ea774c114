package io.deltaj.flink.data.key;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.parquet.LittleEndian;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;

/**
 * Encodes a row's values of the columns in {@code sink.order-by}. Each value is a tag and then its
 * form in a {@link KeyEncoder}, so values can be compared after a column was widened. Remembered
 * deletes store these bytes.
 */
@Internal
public final class OrderEncoder {
    private static final byte NULL = 0;
    private static final byte NUMBER = 1;
    private static final byte TIME = 2;
    private static final byte BYTES = 3;

    private static final byte[] EMPTY = {};

    private final KeyEncoder[] columns;
    private final byte[] tags;

    /** Takes columns that the row type has. It refuses the types that a key cannot have. */
    public OrderEncoder(RowType rowType, List<String> names) {
        int[] positions = new NameIndex(rowType.getFieldNames()).of(names);
        this.columns = new KeyEncoder[positions.length];
        this.tags = new byte[positions.length];
        for (int i = 0; i < positions.length; i++) {
            columns[i] = new KeyEncoder(rowType, new int[] {positions[i]});
            tags[i] =
                    switch (TypeMapping.plain(rowType.getTypeAt(positions[i])).getTypeRoot()) {
                        case CHAR, VARCHAR, BINARY, VARBINARY -> BYTES;
                        case DATE, TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                                TIME;
                        default -> NUMBER;
                    };
        }
    }

    /** Without columns, all rows have the same value. */
    public byte[] encode(RowData row) {
        byte[] value = EMPTY;
        for (int i = 0; i < columns.length; i++) {
            boolean present = columns[i].encode(row);
            int at = value.length;
            value = Arrays.copyOf(value, at + 1 + columns[i].length());
            value[at] = present ? tags[i] : NULL;
            System.arraycopy(columns[i].bytes(), 0, value, at + 1, columns[i].length());
        }
        return value;
    }

    /** Whether every column of a value is null. */
    public boolean isNull(byte[] value) {
        return value.length == columns.length;
    }

    /** Compares column by column. Null is lowest, NaN is greatest, and strings compare as UTF-8. */
    public static int compare(byte[] left, byte[] right) {
        for (int l = 0, r = 0; l < left.length; l = endOf(left, l), r = endOf(right, r)) {
            int order =
                    left[l] != right[r]
                            ? Byte.compare(left[l], right[r])
                            : compare(left, l, right, r);
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }

    private static int compare(byte[] left, int l, byte[] right, int r) {
        return switch (left[l]) {
            case NUMBER -> compareNumbers(left, l + 1, right, r + 1);
            case TIME -> {
                int millis =
                        Long.compare(
                                LittleEndian.getLong(left, l + 1),
                                LittleEndian.getLong(right, r + 1));
                yield millis != 0 ? millis : Long.compare(micros(left, l), micros(right, r));
            }
            case BYTES ->
                    Arrays.compareUnsigned(
                            left,
                            l + 1 + Integer.BYTES,
                            endOf(left, l),
                            right,
                            r + 1 + Integer.BYTES,
                            endOf(right, r));
            default -> 0;
        };
    }

    private static long micros(byte[] value, int tag) {
        return LittleEndian.get(value, tag + 1 + Long.BYTES, Short.BYTES);
    }

    private static int compareNumbers(byte[] left, int l, byte[] right, int r) {
        if (left[l] == KeyEncoder.INTEGRAL && right[r] == KeyEncoder.INTEGRAL) {
            return Long.compare(
                    LittleEndian.getLong(left, l + 1), LittleEndian.getLong(right, r + 1));
        }
        // No widening leads from a decimal to a floating-point number, or back.
        return left[l] == KeyEncoder.FLOATING || right[r] == KeyEncoder.FLOATING
                ? Double.compare(toDouble(left, l), toDouble(right, r))
                : toDecimal(left, l).compareTo(toDecimal(right, r));
    }

    private static double toDouble(byte[] value, int at) {
        return value[at] == KeyEncoder.FLOATING
                ? Double.longBitsToDouble(LittleEndian.getLong(value, at + 1))
                : toDecimal(value, at).doubleValue();
    }

    private static BigDecimal toDecimal(byte[] value, int at) {
        return value[at] == KeyEncoder.DECIMAL
                ? KeyEncoder.decimalAt(value, at)
                : BigDecimal.valueOf(LittleEndian.getLong(value, at + 1));
    }

    private static int endOf(byte[] value, int tag) {
        int at = tag + 1;
        return switch (value[tag]) {
            case NUMBER ->
                    value[at] == KeyEncoder.DECIMAL
                            ? KeyEncoder.endOfDecimal(value, at)
                            : at + 1 + Long.BYTES;
            case TIME -> at + Long.BYTES + Short.BYTES;
            case BYTES -> at + Integer.BYTES + LittleEndian.getInt(value, at);
            default -> at;
        };
    }
}
