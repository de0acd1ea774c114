package io.deltaj.parquet.read.convert;

import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.FieldType.Decimal;
import io.deltaj.parquet.FieldType.Simple;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import org.jspecify.annotations.Nullable;

import java.math.BigInteger;

/** The conversions between field types that lose nothing. */
final class Widening {
    private static final Decimal ANY_INT = new Decimal(10, 0);
    private static final int LONG_DIGITS = 19;

    private Widening() {}

    static @Nullable Conversion of(FieldType from, FieldType to) {
        if (from.equals(to)) {
            return Conversion.NONE;
        } else if (from instanceof Decimal decimal) {
            return to instanceof Decimal wider ? rescale(decimal, wider) : null;
        }
        return switch ((Simple) from) {
            case INT8, INT16, INT32 -> fromInt((Simple) from, to);
            case INT64 ->
                    to instanceof Decimal wider
                            ? rescale(new Decimal(LONG_DIGITS, 0), wider)
                            : null;
            case FLOAT -> to == Simple.DOUBLE ? Widening::toDoubles : null;
            case DATE ->
                    to == Simple.TIMESTAMP_NTZ
                            ? Conversion.ofIntsToLongs(
                                    day -> Math.multiplyExact(StoredType.MICROS_PER_DAY, day))
                            : null;
            // Writers disagree on these annotations; the table's schema says what is meant.
            case STRING, BINARY ->
                    to == Simple.STRING || to == Simple.BINARY ? Conversion.NONE : null;
            case TIMESTAMP, TIMESTAMP_NTZ ->
                    to == Simple.TIMESTAMP || to == Simple.TIMESTAMP_NTZ ? Conversion.NONE : null;
            default -> null;
        };
    }

    private static @Nullable Conversion fromInt(Simple from, FieldType to) {
        if (to instanceof Decimal wider) {
            Conversion widen = Conversion::widen;
            Conversion rescale = rescale(ANY_INT, wider);
            return rescale == null ? null : widen.then(ANY_INT, rescale);
        } else if (to == Simple.INT32 || (to == Simple.INT16 && from == Simple.INT8)) {
            return Conversion.NONE;
        } else if (to == Simple.INT8 || to == Simple.INT16) {
            return Conversion.ofInts(value -> checked(value, to));
        } else if (to == Simple.INT64) {
            return Conversion::widen;
        }
        return to == Simple.DOUBLE ? Widening::toDoubles : null;
    }

    /** Checks the range, since some writers store bytes and shorts as plain 32-bit integers. */
    private static int checked(int value, FieldType type) {
        if (value != (type == Simple.INT8 ? (byte) value : (short) value)) {
            throw tooLarge(Integer.toString(value), type);
        }
        return value;
    }

    static UnreadableFile tooLarge(String value, FieldType type) {
        return UnreadableFile.refused(
                "it holds %s in a column of type %s. Widen the column.".formatted(value, type));
    }

    private static void toDoubles(ColumnVector from, ColumnVector into) {
        for (int row = 0; row < from.size(); row++) {
            ((DoubleVector) into)
                    .append(
                            from instanceof FloatVector floats
                                    ? (double) floats.get(row)
                                    : (double) ((IntVector) from).get(row));
        }
    }

    private static @Nullable Conversion rescale(Decimal from, Decimal to) {
        int moreScale = to.scale() - from.scale();
        if (moreScale < 0 || to.precision() - from.precision() < moreScale) {
            return null;
        }
        BigInteger factor = BigInteger.TEN.pow(moreScale);
        if (to.fitsLong()) {
            long times = factor.longValueExact();
            return times == 1
                    ? Conversion.NONE
                    : Conversion.ofLongs(value -> Math.multiplyExact(value, times));
        }
        return (source, into) -> {
            for (int row = 0; row < source.size(); row++) {
                ((BytesVector) into).append(unscaled(source, row).multiply(factor).toByteArray());
            }
        };
    }

    private static BigInteger unscaled(ColumnVector decimals, int row) {
        if (decimals instanceof BytesVector bytes) {
            UnreadableFile.check(bytes.length(row) > 0, "a decimal has no bytes");
            return new BigInteger(bytes.data(), bytes.start(row), bytes.length(row));
        }
        return BigInteger.valueOf(((LongVector) decimals).get(row));
    }
}
