package io.deltaj.flink.data.rewrite;

import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Estimates a value's rank in its column from a random sample. Nulls rank lowest. */
final class RankScale {
    static final int BITS = 16;
    private static final int SAMPLE_SIZE = 1 << 14;

    /** Statistics keep a shorter prefix than this, so later bytes cannot help to skip files. */
    private static final int PREFIX_BYTES = 128;

    private static final byte[] EMPTY = {};

    private final boolean text;
    private final long[] numbers;
    private final byte[][] texts;
    private final SplittableRandom random = new SplittableRandom(0);
    private long seen;
    private int size;

    RankScale(DataType type) {
        this.text = type == PrimitiveType.STRING || type == PrimitiveType.BINARY;
        this.numbers = new long[text ? 0 : SAMPLE_SIZE];
        this.texts = new byte[text ? SAMPLE_SIZE : 0][];
    }

    /** Offers a value to the reservoir sample. */
    void observe(ColumnVector vector, int row) {
        seen++;
        long slot = size < SAMPLE_SIZE ? size++ : random.nextLong(seen);
        if (slot >= SAMPLE_SIZE) {
            return;
        }
        if (!text) {
            numbers[(int) slot] = number(vector, row);
        } else if (vector.isNull(row)) {
            texts[(int) slot] = EMPTY;
        } else {
            BytesVector bytes = (BytesVector) vector;
            texts[(int) slot] = Arrays.copyOfRange(bytes.data(), bytes.start(row), end(bytes, row));
        }
    }

    /** Sorts the sample. Call it once, between {@link #observe} and {@link #rank}. */
    void finishSampling() {
        if (text) {
            Arrays.sort(texts, 0, size, Arrays::compareUnsigned);
        } else {
            Arrays.sort(numbers, 0, size);
        }
    }

    /** Returns a rank of {@link #BITS} bits. A greater value never has a lower rank. */
    int rank(ColumnVector vector, int row) {
        if (vector.isNull(row)) {
            return 0;
        }
        long number = text ? 0 : number(vector, row);
        int low = 0;
        for (int high = size; low < high; ) {
            int middle = (low + high) >>> 1;
            if (text
                    ? isBelow(texts[middle], (BytesVector) vector, row)
                    : numbers[middle] < number) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return (int) (((long) low << BITS) / (size + 1));
    }

    private static boolean isBelow(byte[] sample, BytesVector bytes, int row) {
        return Arrays.compareUnsigned(
                        sample, 0, sample.length, bytes.data(), bytes.start(row), end(bytes, row))
                < 0;
    }

    private static int end(BytesVector bytes, int row) {
        return bytes.start(row) + Math.min(bytes.length(row), PREFIX_BYTES);
    }

    /** Returns a long that sorts as the value does. */
    private static long number(ColumnVector vector, int row) {
        if (vector.isNull(row)) {
            return Long.MIN_VALUE;
        } else if (vector instanceof LongVector longs) {
            return longs.get(row);
        } else if (vector instanceof IntVector ints) {
            return ints.get(row);
        } else if (vector instanceof BooleanVector booleans) {
            return booleans.get(row) ? 1 : 0;
        } else if (vector instanceof FloatVector floats) {
            return sortable(floats.get(row));
        } else if (vector instanceof DoubleVector doubles) {
            return sortable(doubles.get(row));
        }
        return sortable(new BigInteger(((BytesVector) vector).getBytes(row)).doubleValue());
    }

    private static long sortable(double value) {
        long bits = Double.doubleToLongBits(value);
        return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
    }
}
