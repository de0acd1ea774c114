package io.deltaj.parquet.vector;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;

import java.util.Arrays;

/** A growable column of values, any of which may be null. It is not thread-safe. */
@Internal
public abstract sealed class ColumnVector
        permits BooleanVector,
                IntVector,
                LongVector,
                FloatVector,
                DoubleVector,
                BytesVector,
                StructVector,
                RepeatedVector {
    private static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 16;
    private static final int OBJECT_OVERHEAD = 64;

    int size;

    /**
     * 1 for a null row, else 0, so that loops can add it without a branch. Entries from {@code
     * nullsEnd} on are all 0, so appending a value need not write here.
     */
    byte[] nulls = {};

    private int nullsEnd;

    /** Returns an empty vector for values of this type. */
    public static ColumnVector of(FieldType type) {
        if (type instanceof FieldType.Decimal decimal) {
            return decimal.fitsLong() ? new LongVector() : new BytesVector();
        } else if (type instanceof FieldType.Struct struct) {
            return new StructVector(
                    struct.fields().stream().map(Field::type).map(ColumnVector::of).toList());
        } else if (type instanceof FieldType.ListOf list) {
            return new ListVector(of(list.element().type()));
        } else if (type instanceof FieldType.MapOf map) {
            return new MapVector(of(map.key().type()), of(map.value().type()));
        }
        return switch ((FieldType.Simple) type) {
            case BOOLEAN -> new BooleanVector();
            case INT8, INT16, INT32, DATE, VOID -> new IntVector();
            case INT64, TIMESTAMP, TIMESTAMP_NTZ -> new LongVector();
            case FLOAT -> new FloatVector();
            case DOUBLE -> new DoubleVector();
            case STRING, BINARY -> new BytesVector();
            case VARIANT -> of(FieldType.VARIANT_PARTS);
        };
    }

    public final int size() {
        return size;
    }

    public final boolean hasNulls() {
        return nullsEnd > 0;
    }

    public final boolean isNull(int row) {
        return row < nullsEnd && nulls[row] != 0;
    }

    public final void appendNull() {
        appendNulls(1);
    }

    public final void appendNulls(int rows) {
        if (rows > 0) {
            appendPlaceholders(rows);
            reserveNulls(size);
            Arrays.fill(nulls, size - rows, size, (byte) 1);
            nullsEnd = size;
        }
    }

    /** Flags an existing row as null. What its children hold is left as it is. */
    public final void setNull(int row) {
        reserveNulls(row + 1);
        nulls[row] = 1;
        nullsEnd = Math.max(nullsEnd, row + 1);
    }

    private void reserveNulls(int rows) {
        if (rows > nulls.length) {
            nulls = Arrays.copyOf(nulls, grown(nulls.length, rows));
        }
    }

    /** Copies one row of a vector of the same type. */
    public final void appendFrom(ColumnVector source, int row) {
        appendRange(source, row, 1);
    }

    /** Copies consecutive rows of a vector of the same type. */
    public final void appendRange(ColumnVector source, int from, int rows) {
        int shift = size - from;
        appendValues(source, from, rows);
        for (int row = from, end = Math.min(from + rows, source.nullsEnd); row < end; row++) {
            if (source.nulls[row] != 0) {
                setNull(row + shift);
            }
        }
    }

    /**
     * Inserts nulls among the values, so that they become {@code rows} rows of which row {@code i}
     * is null if {@code levels[i] < presentLevel}. This lets a decoder append values in bulk.
     * Nested vectors do not support it.
     */
    public final void spread(int rows, int[] levels, int presentLevel) {
        int present = size;
        if (present == rows) {
            return;
        }
        appendPlaceholders(rows - present);
        reserveNulls(size);
        byte[] flags = nulls;
        for (int i = 0; i < rows; i++) {
            flags[i] = (byte) ((levels[i] - presentLevel) >>> 31);
        }
        nullsEnd = size;
        spreadValues(present);
    }

    /**
     * Keeps the first {@code rows} rows, and removes the others. That includes whatever was
     * appended to the children for a row that was not ended.
     */
    public void truncate(int rows) {
        if (nullsEnd > rows) {
            Arrays.fill(nulls, rows, nullsEnd, (byte) 0);
            nullsEnd = rows;
            while (nullsEnd > 0 && nulls[nullsEnd - 1] == 0) {
                nullsEnd--;
            }
        }
        size = rows;
    }

    /** Empties the vector and keeps its arrays. */
    public void reset() {
        Arrays.fill(nulls, 0, nullsEnd, (byte) 0);
        nullsEnd = 0;
        size = 0;
    }

    /** Returns the heap bytes held, spare capacity and children included. */
    public long memorySize() {
        return OBJECT_OVERHEAD + (long) nulls.length;
    }

    /** Returns the bytes that a copy of the present rows takes, children included. */
    public long dataSize() {
        return dataSize(0, size);
    }

    /** Returns the bytes that a copy of consecutive rows takes, children included. */
    public abstract long dataSize(int from, int rows);

    abstract void appendPlaceholders(int rows);

    abstract void appendValues(ColumnVector source, int from, int rows);

    /** Moves the first {@code present} values to the rows that are not null. */
    void spreadValues(int present) {
        throw new IllegalStateException("A nested vector cannot be spread.");
    }

    static int grown(int capacity, long needed) {
        if (needed > MAX_ARRAY_LENGTH) {
            throw new DeltaException("One batch of a column exceeds 2 GB. Use smaller values.");
        }
        return (int) Math.min(MAX_ARRAY_LENGTH, Math.max(Math.max(needed, 4), 2L * capacity));
    }
}
