package io.deltaj.parquet.vector;

import io.deltaj.common.Internal;

import java.util.Arrays;

/** Longs, timestamps as microseconds since 1970, and unscaled decimals of up to 18 digits. */
@Internal
public final class LongVector extends ColumnVector {
    private long[] values = {};

    public long get(int row) {
        return values[row];
    }

    /**
     * Returns the backing array, which is replaced when the vector grows. A null row's value is
     * undefined.
     */
    public long[] values() {
        return values;
    }

    public void append(long value) {
        if (size == values.length) {
            reserve(1);
        }
        values[size++] = value;
    }

    /** Adds rows for the caller to fill in, and returns the backing array. */
    public long[] extend(int rows) {
        reserve(rows);
        size += rows;
        return values;
    }

    private void reserve(int rows) {
        if (rows > values.length - size) {
            values = Arrays.copyOf(values, grown(values.length, (long) size + rows));
        }
    }

    @Override
    void appendPlaceholders(int rows) {
        extend(rows);
    }

    @Override
    void appendValues(ColumnVector source, int from, int rows) {
        System.arraycopy(((LongVector) source).values, from, extend(rows), size - rows, rows);
    }

    @Override
    void spreadValues(int present) {
        for (int row = size - 1, next = present - 1; next >= 0; row--) {
            values[row] = values[next];
            next += nulls[row] - 1;
        }
    }

    @Override
    public long memorySize() {
        return super.memorySize() + (long) values.length * Long.BYTES;
    }

    @Override
    public long dataSize(int from, int rows) {
        return (long) rows * Long.BYTES;
    }
}
