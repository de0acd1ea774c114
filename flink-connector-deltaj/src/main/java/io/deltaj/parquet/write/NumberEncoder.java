package io.deltaj.parquet.write;

import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.FieldType.Simple;
import io.deltaj.parquet.LittleEndian;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import org.apache.parquet.format.Type;

/** Numbers of four and eight bytes, all handled as their bits in a sign-extended long. */
final class NumberEncoder extends FallbackEncoder {
    private final Leaf leaf;
    private final Workspace workspace;
    private final int width;

    /** The bits that hold a floating-point number's magnitude; none for an integer. */
    private final long magnitude;

    private long low = Long.MAX_VALUE;
    private long high = Long.MIN_VALUE;
    private long nanCount;

    NumberEncoder(Leaf leaf, Workspace workspace) {
        super(0);
        this.leaf = leaf;
        this.workspace = workspace;
        this.width = leaf.width();
        this.magnitude =
                switch (leaf.physicalType()) {
                    case FLOAT -> Integer.MAX_VALUE;
                    case DOUBLE -> Long.MAX_VALUE;
                    default -> 0;
                };
    }

    @Override
    void appendValues(ColumnVector vector, Slots present) {
        int count = present.count();
        long[] bits = workspace.numbers(count);
        gather(vector, present, bits);
        if (magnitude == 0) {
            trackIntegers(bits, count);
        } else {
            trackFloats(bits, count);
        }
        if (usingDictionary) {
            appendIds(bits, count);
        } else {
            appendPlain(bits, count);
        }
        plainBytes += (long) count * width;
    }

    @Override
    int end(byte[] bytes, int at) {
        return at + width;
    }

    @Override
    int idOfPlain(byte[] bytes, int at) {
        return dictionary.idOf(
                width == Long.BYTES
                        ? LittleEndian.getLong(bytes, at)
                        : LittleEndian.getInt(bytes, at),
                width);
    }

    private static void gather(ColumnVector vector, Slots present, long[] bits) {
        int count = present.count();
        if (vector instanceof LongVector longs) {
            for (int i = 0; i < count; i++) {
                bits[i] = longs.get(present.row(i));
            }
        } else if (vector instanceof IntVector ints) {
            for (int i = 0; i < count; i++) {
                bits[i] = ints.get(present.row(i));
            }
        } else if (vector instanceof DoubleVector doubles) {
            for (int i = 0; i < count; i++) {
                bits[i] = Double.doubleToRawLongBits(doubles.get(present.row(i)));
            }
        } else {
            FloatVector floats = (FloatVector) vector;
            for (int i = 0; i < count; i++) {
                bits[i] = Float.floatToRawIntBits(floats.get(present.row(i)));
            }
        }
    }

    private void trackIntegers(long[] bits, int count) {
        long min = low;
        long max = high;
        for (int i = 0; i < count; i++) {
            min = Math.min(min, bits[i]);
            max = Math.max(max, bits[i]);
        }
        low = min;
        high = max;
    }

    private void trackFloats(long[] bits, int count) {
        long infinity =
                width == Float.BYTES
                        ? Float.floatToRawIntBits(Float.POSITIVE_INFINITY)
                        : Double.doubleToRawLongBits(Double.POSITIVE_INFINITY);
        long min = low;
        long max = high;
        for (int i = 0; i < count; i++) {
            if ((bits[i] & magnitude) > infinity) {
                nanCount++;
            } else {
                long ordered = flipNegative(bits[i]);
                min = Math.min(min, ordered);
                max = Math.max(max, ordered);
            }
        }
        low = min;
        high = max;
    }

    /** Maps floating-point bits to longs of the same order, and back. */
    private long flipNegative(long bits) {
        return bits ^ ((bits >> 63) & magnitude);
    }

    private void appendIds(long[] bits, int count) {
        int at = ids.extend(count);
        int[] target = ids.values;
        for (int i = 0; i < count; i++) {
            target[at + i] = dictionary.idOf(bits[i], width);
        }
    }

    private void appendPlain(long[] bits, int count) {
        byte[] bytes = plain.reserve((long) count * width);
        int at = plain.size();
        if (width == Long.BYTES) {
            for (int i = 0; i < count; i++) {
                LittleEndian.putLong(bytes, at + i * Long.BYTES, bits[i]);
            }
        } else {
            for (int i = 0; i < count; i++) {
                LittleEndian.putInt(bytes, at + i * Integer.BYTES, (int) bits[i]);
            }
        }
        plain.setSize(at + count * width);
    }

    @Override
    public Bounds takeBounds() {
        Bounds bounds =
                low > high
                        ? new Bounds(null, null, nanCount)
                        : new Bounds(box(flipNegative(low)), box(flipNegative(high)), nanCount);
        low = Long.MAX_VALUE;
        high = Long.MIN_VALUE;
        nanCount = 0;
        return bounds;
    }

    private Object box(long bits) {
        if (width == Integer.BYTES && bits != (int) bits) {
            throw leaf.tooLarge();
        } else if (leaf.type() == Simple.FLOAT) {
            return Float.intBitsToFloat((int) bits);
        } else if (leaf.type() == Simple.DOUBLE) {
            return Double.longBitsToDouble(bits);
        } else if (leaf.physicalType() == Type.INT64 || leaf.type() instanceof FieldType.Decimal) {
            return bits;
        }
        return (int) bits;
    }
}
