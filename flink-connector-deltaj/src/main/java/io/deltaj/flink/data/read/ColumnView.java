package io.deltaj.flink.data.read;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.type.Variants;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.ListVector;
import io.deltaj.parquet.vector.LongVector;
import io.deltaj.parquet.vector.MapVector;
import io.deltaj.parquet.vector.RepeatedVector;
import io.deltaj.parquet.vector.StructVector;
import io.deltaj.storage.Location;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.variant.Variant;
import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * A view of one vector as values of a Flink type. Nothing is copied, so the vector must not change.
 */
final class ColumnView {
    private static final long[] MICROS_PER_DIGIT = {1_000_000, 100_000, 10_000, 1000, 100, 10};
    private static final MemorySegment[] NO_BYTES = {};

    private final LogicalType type;
    private final ColumnVector vector;
    private final MemorySegment[] bytes;
    private final ColumnView[] children;
    private final long timeUnit;

    /** Whether this is a day-time interval: milliseconds in Flink, microseconds in the vector. */
    private final boolean interval;

    private final Label label;

    /** The table and column, for error messages. */
    record Label(Location table, String column) {}

    ColumnView(Label label, LogicalType declared, ColumnVector vector) {
        this.label = label;
        this.type = TypeMapping.plain(declared);
        this.vector = vector;
        this.bytes =
                vector instanceof BytesVector values
                        ? new MemorySegment[] {MemorySegmentFactory.wrap(values.data())}
                        : NO_BYTES;
        this.children = children(label, type, vector);
        this.interval = type.is(LogicalTypeRoot.INTERVAL_DAY_TIME);
        int digits =
                type.is(LogicalTypeFamily.TIMESTAMP) ? LogicalTypeChecks.getPrecision(type) : 6;
        this.timeUnit = digits < MICROS_PER_DIGIT.length ? MICROS_PER_DIGIT[digits] : 1;
    }

    private static ColumnView[] children(Label label, LogicalType type, ColumnVector vector) {
        if (vector instanceof ListVector list) {
            return new ColumnView[] {
                new ColumnView(label, type.getChildren().get(0), list.elements())
            };
        }
        if (vector instanceof MapVector map) {
            return new ColumnView[] {
                new ColumnView(label, type.getChildren().get(0), map.keys()),
                new ColumnView(label, type.getChildren().get(1), map.values())
            };
        }
        if (vector instanceof StructVector struct && type instanceof RowType row) {
            ColumnView[] fields = new ColumnView[struct.childCount()];
            for (int i = 0; i < fields.length; i++) {
                fields[i] = new ColumnView(label, row.getTypeAt(i), struct.child(i));
            }
            return fields;
        }
        return new ColumnView[0];
    }

    /** Whether {@link #findForbiddenNull} could find anything in this batch. */
    boolean mayHaveForbiddenNull() {
        boolean found = !type.isNullable() && vector.hasNulls();
        for (ColumnView child : children) {
            found |= child.mayHaveForbiddenNull();
        }
        return found;
    }

    /**
     * Returns the path from this column to a null in a NOT NULL field, or null if there is none.
     */
    @Nullable String findForbiddenNull(int row) {
        if (vector.isNull(row)) {
            return type.isNullable() ? null : "";
        }
        int from = vector instanceof RepeatedVector repeated ? repeated.start(row) : row;
        int to = vector instanceof RepeatedVector repeated ? repeated.start(row + 1) : row + 1;
        for (int child = 0; child < children.length; child++) {
            for (int i = from; i < to; i++) {
                String below = children[child].findForbiddenNull(i);
                if (below != null) {
                    return '.' + childNames().get(child) + below;
                }
            }
        }
        return null;
    }

    private List<String> childNames() {
        if (type instanceof RowType row) {
            return row.getFieldNames();
        }
        return vector instanceof ListVector ? List.of("element") : List.of("key", "value");
    }

    /** Returns a value as text, for {@link RowView#toString}. */
    String print(int row) {
        RowData holder = new RowView(new ColumnView[] {this}, row);
        return String.valueOf(FlinkValues.toDelta(holder, 0, type));
    }

    ColumnVector vector() {
        return vector;
    }

    boolean isNull(int row) {
        return vector.isNull(row);
    }

    boolean getBoolean(int row) {
        return ((BooleanVector) vector).get(row);
    }

    int getInt(int row) {
        return ((IntVector) vector).get(row);
    }

    long getLong(int row) {
        long value = ((LongVector) vector).get(row);
        return interval ? toMillis(value) : value;
    }

    /** Never rounds, because an UPDATE could write the rounded value back. */
    private long toMillis(long micros) {
        if (micros % 1000 != 0) {
            throw TableError.of(
                            label.table(),
                            "has an interval of %s microseconds in column `%s`, and Flink's intervals hold whole milliseconds only",
                            micros,
                            label.column())
                    .remedy("Declare it as BIGINT to read the microseconds");
        }
        return micros / 1000;
    }

    float getFloat(int row) {
        return ((FloatVector) vector).get(row);
    }

    double getDouble(int row) {
        return ((DoubleVector) vector).get(row);
    }

    StringData getString(int row) {
        BytesVector values = (BytesVector) vector;
        return BinaryStringData.fromAddress(bytes, values.start(row), values.length(row));
    }

    byte[] getBinary(int row) {
        return ((BytesVector) vector).getBytes(row);
    }

    DecimalData getDecimal(int row, int precision, int scale) {
        if (vector instanceof LongVector longs) {
            return DecimalData.fromUnscaledLong(longs.get(row), precision, scale);
        }
        return DecimalData.fromUnscaledBytes(getBinary(row), precision, scale);
    }

    /**
     * Truncates to the declared precision, so that a value is the same before and after a shuffle.
     */
    TimestampData getTimestamp(int row) {
        long micros = getLong(row);
        return FlinkValues.fromMicros(
                timeUnit == 1 ? micros : micros - Math.floorMod(micros, timeUnit));
    }

    Variant getVariant(int row) {
        StructVector parts = (StructVector) vector;
        return Variants.toFlink(
                ((BytesVector) parts.child(1)).getBytes(row),
                ((BytesVector) parts.child(0)).getBytes(row));
    }

    RowData getRow(int row) {
        return new RowView(children, row);
    }

    ArrayData getArray(int row) {
        return entries(0, row);
    }

    MapData getMap(int row) {
        return new MapView(entries(0, row), entries(1, row));
    }

    private ArrayData entries(int child, int row) {
        RepeatedVector repeated = (RepeatedVector) vector;
        return new ArrayView(children[child], repeated.start(row), repeated.length(row));
    }

    private record MapView(ArrayData keyArray, ArrayData valueArray) implements MapData {
        @Override
        public int size() {
            return keyArray.size();
        }
    }
}
