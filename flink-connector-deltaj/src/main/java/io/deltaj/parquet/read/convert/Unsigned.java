package io.deltaj.parquet.read.convert;

import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.FieldType.Simple;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;

/**
 * Reads unsigned integers, which Delta lacks. By default such a column reads as the next wider
 * signed type. Some writers declare it in the table as the signed type of the same width, which
 * holds only half of its range.
 */
final class Unsigned {
    private Unsigned() {}

    static StoredType ofInt32(int bits) {
        if (bits != Byte.SIZE && bits != Short.SIZE) {
            return new StoredType(
                    Simple.INT64, Conversion.ofIntsToLongs(Integer::toUnsignedLong), true);
        }
        // Some writers sign-extend unsigned values.
        int lowestExtended = -(1 << (bits - 1));
        return new StoredType(
                bits == Byte.SIZE ? Simple.INT16 : Simple.INT32,
                Conversion.ofInts(
                        value ->
                                value < 0 && value >= lowestExtended
                                        ? value + (1 << bits)
                                        : inRange(value, bits)));
    }

    private static int inRange(int value, int bits) {
        UnreadableFile.check(
                value >>> bits == 0, "an unsigned integer has more bits than its type");
        return value;
    }

    static StoredType ofInt64() {
        return new StoredType(new FieldType.Decimal(20, 0), Unsigned::toDecimals, true);
    }

    private static void toDecimals(ColumnVector from, ColumnVector into) {
        ByteBuffer positive = ByteBuffer.allocate(1 + Long.BYTES);
        for (int row = 0; row < from.size(); row++) {
            ((BytesVector) into).append(positive.putLong(1, ((LongVector) from).get(row)).array());
        }
    }

    /**
     * Converts unsigned values of 32 or 64 bits to a narrower type, and refuses those that do not
     * fit.
     */
    static @Nullable Conversion narrowing(FieldType wanted) {
        Conversion fromLong = Widening.of(Simple.INT64, wanted);
        if (fromLong != null) {
            return below(Long.MAX_VALUE, wanted).then(Simple.INT64, fromLong);
        }
        Conversion fromInt = Widening.of(Simple.INT32, wanted);
        return fromInt == null
                ? null
                : below(Integer.MAX_VALUE, wanted).then(Simple.INT32, fromInt);
    }

    private static Conversion below(long max, FieldType wanted) {
        return (from, into) -> {
            for (int row = 0; row < from.size(); row++) {
                long value =
                        from instanceof IntVector ints
                                ? Integer.toUnsignedLong(ints.get(row))
                                : ((LongVector) from).get(row);
                if (value < 0 || value > max) {
                    throw Widening.tooLarge(Long.toUnsignedString(value), wanted);
                } else if (into instanceof IntVector ints) {
                    ints.append((int) value);
                } else {
                    ((LongVector) into).append(value);
                }
            }
        };
    }
}
