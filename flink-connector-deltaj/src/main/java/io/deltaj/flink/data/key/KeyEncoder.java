package io.deltaj.flink.data.key;

import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.parquet.LittleEndian;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;

/**
 * Encodes a row's key as bytes that are equal exactly when the keys are. The bytes depend on the
 * values and not on their types, so a key stays the same when its column is widened or is read as a
 * wider type. Files of deleted keys store these bytes, so a change needs a new version of that
 * format.
 */
@Internal
public final class KeyEncoder {
    static final byte INTEGRAL = 0;
    static final byte FLOATING = 1;
    static final byte DECIMAL = 2;
    private static final long MILLIS_PER_DAY = 86_400_000;

    private final int[] positions;
    private final Field[] fields;
    private byte[] bytes = new byte[64];
    private int length;

    private interface Field {
        void put(RowData row, int position);
    }

    /** Refuses types that cannot be part of a key. */
    KeyEncoder(RowType rowType, int[] positions) {
        this.positions = positions;
        this.fields = new Field[positions.length];
        for (int i = 0; i < fields.length; i++) {
            RowType.RowField column = rowType.getFields().get(positions[i]);
            fields[i] = field(column.getName(), TypeMapping.plain(column.getType()));
        }
    }

    /** Encodes a row's key into {@link #bytes}. Returns false if a column of the key is null. */
    public boolean encode(RowData row) {
        length = 0;
        for (int i = 0; i < fields.length; i++) {
            if (row.isNullAt(positions[i])) {
                return false;
            }
            fields[i].put(row, positions[i]);
        }
        return true;
    }

    public byte[] bytes() {
        return bytes;
    }

    public int length() {
        return length;
    }

    /** Whether a key may have a column of this type. */
    public static boolean supports(LogicalType declared) {
        LogicalType type = TypeMapping.plain(declared);
        return type.isAnyOf(
                        LogicalTypeFamily.NUMERIC,
                        LogicalTypeFamily.CHARACTER_STRING,
                        LogicalTypeFamily.BINARY_STRING)
                || type.isAnyOf(
                        LogicalTypeRoot.BOOLEAN,
                        LogicalTypeRoot.DATE,
                        LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
                        LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
    }

    private Field field(String name, LogicalType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> (row, at) -> putIntegral(row.getBoolean(at) ? 1 : 0);
            case TINYINT -> (row, at) -> putIntegral(row.getByte(at));
            case SMALLINT -> (row, at) -> putIntegral(row.getShort(at));
            case INTEGER -> (row, at) -> putIntegral(row.getInt(at));
            case BIGINT -> (row, at) -> putIntegral(row.getLong(at));
            case FLOAT -> (row, at) -> putFloating(row.getFloat(at));
            case DOUBLE -> (row, at) -> putFloating(row.getDouble(at));
            case DECIMAL -> {
                int precision = LogicalTypeChecks.getPrecision(type);
                int scale = LogicalTypeChecks.getScale(type);
                yield (row, at) -> putDecimal(row.getDecimal(at, precision, scale));
            }
            case CHAR, VARCHAR -> (row, at) -> putString(row.getString(at));
            case BINARY, VARBINARY -> (row, at) -> putBytes(row.getBinary(at));
            case DATE -> (row, at) -> putTime(row.getInt(at) * MILLIS_PER_DAY, 0);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
                int precision = LogicalTypeChecks.getPrecision(type);
                yield (row, at) -> {
                    TimestampData time = row.getTimestamp(at, precision);
                    putTime(time.getMillisecond(), time.getNanoOfMillisecond() / 1000);
                };
            }
            default ->
                    throw new IllegalArgumentException(
                            "The column `%s` of type %s cannot be part of a primary key. Use numbers, strings, bytes, booleans, dates or timestamps."
                                    .formatted(name, type.asSummaryString()));
        };
    }

    private void putIntegral(long value) {
        putNumber(INTEGRAL, value);
    }

    private void putNumber(byte kind, long bits) {
        int at = extend(1 + Long.BYTES);
        bytes[at] = kind;
        LittleEndian.putLong(bytes, at + 1, bits);
    }

    private void putFloating(double value) {
        if (Math.abs(value) < 0x1p63 && value == Math.rint(value)) {
            putIntegral((long) value);
        } else {
            putNumber(FLOATING, Double.doubleToLongBits(value));
        }
    }

    private void putDecimal(DecimalData decimal) {
        BigDecimal value = decimal.toBigDecimal().stripTrailingZeros();
        if (value.scale() <= 0 && value.toBigInteger().bitLength() < Long.SIZE) {
            putIntegral(value.longValue());
        } else {
            int at = extend(2);
            bytes[at] = DECIMAL;
            bytes[at + 1] = (byte) value.scale();
            putBytes(value.unscaledValue().toByteArray());
        }
    }

    /** Reads a value of the kind {@link #DECIMAL}. */
    static BigDecimal decimalAt(byte[] encoded, int at) {
        int start = at + 2 + Integer.BYTES;
        return new BigDecimal(
                new BigInteger(encoded, start, endOfDecimal(encoded, at) - start), encoded[at + 1]);
    }

    static int endOfDecimal(byte[] encoded, int at) {
        return at + 2 + Integer.BYTES + LittleEndian.getInt(encoded, at + 2);
    }

    private void putTime(long millis, int micros) {
        int at = extend(Long.BYTES + Short.BYTES);
        LittleEndian.putLong(bytes, at, millis);
        bytes[at + Long.BYTES] = (byte) micros;
        bytes[at + Long.BYTES + 1] = (byte) (micros >> Byte.SIZE);
    }

    private void putString(StringData text) {
        if (text instanceof BinaryStringData binary) {
            int size = binary.getSizeInBytes();
            int at = extendWithLength(size);
            BinarySegmentUtils.copyToBytes(
                    binary.getSegments(), binary.getOffset(), bytes, at, size);
        } else {
            putBytes(text.toBytes());
        }
    }

    private void putBytes(byte[] value) {
        int at = extendWithLength(value.length);
        System.arraycopy(value, 0, bytes, at, value.length);
    }

    /** Adds a value's length and room for it, and returns where that room starts. */
    private int extendWithLength(int size) {
        int at = extend(Integer.BYTES + size);
        LittleEndian.putInt(bytes, at, size);
        return at + Integer.BYTES;
    }

    /** Adds room, which may replace {@link #bytes}, and returns where it starts. */
    private int extend(int size) {
        int at = length;
        length += size;
        if (length > bytes.length) {
            bytes = Arrays.copyOf(bytes, at + length);
        }
        return at;
    }
}
