package io.deltaj.parquet.read.convert;

import io.deltaj.common.Internal;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.FieldType.Simple;
import io.deltaj.parquet.LittleEndian;
import io.deltaj.parquet.read.convert.Annotation.Kind;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.LongVector;

import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/**
 * The natural field type of a primitive column, and the conversion of its stored values to that
 * type.
 *
 * @param unsigned whether all 32 or 64 stored bits are magnitude
 */
@Internal
public record StoredType(FieldType type, Conversion decoding, boolean unsigned) {
    static final long MICROS_PER_DAY = 86_400_000_000L;
    private static final int JULIAN_DAY_OF_1970 = 2_440_588;
    private static final int MAX_PRECISION = 38;

    StoredType(FieldType type, Conversion decoding) {
        this(type, decoding, false);
    }

    private StoredType(FieldType type) {
        this(type, Conversion.NONE);
    }

    /** Returns null for what no field type can hold, such as a time of day. */
    public static @Nullable StoredType of(SchemaElement column, LegacyCalendar calendar) {
        Annotation annotation = Annotation.of(column);
        if (annotation.kind() == Kind.ALWAYS_NULL) {
            return new StoredType(Simple.VOID);
        } else if (annotation.kind() == Kind.DECIMAL) {
            return decimal(column.type, annotation);
        }
        return switch (column.type) {
            case BOOLEAN -> new StoredType(Simple.BOOLEAN);
            case FLOAT -> new StoredType(Simple.FLOAT);
            case DOUBLE -> new StoredType(Simple.DOUBLE);
            case INT32 -> ofInt32(annotation, calendar);
            case INT64 -> ofInt64(annotation, calendar);
            case INT96 -> instant(StoredType::fromInt96, calendar.int96());
            case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY ->
                    new StoredType(annotation.kind() == Kind.TEXT ? Simple.STRING : Simple.BINARY);
        };
    }

    /** Returns the conversion of stored values to the wanted type, or null if there is none. */
    public @Nullable Conversion to(FieldType wanted) {
        Conversion widening = Widening.of(type, wanted);
        if (widening == null) {
            return unsigned ? Unsigned.narrowing(wanted) : null;
        }
        return decoding.then(type, widening);
    }

    private static @Nullable StoredType ofInt32(Annotation annotation, LegacyCalendar calendar) {
        int bits = annotation.size();
        return switch (annotation.kind()) {
            case NONE -> new StoredType(Simple.INT32);
            case SIGNED -> new StoredType(integerOf(bits));
            case UNSIGNED -> Unsigned.ofInt32(bits);
            case DATE -> new StoredType(Simple.DATE, calendar.dates());
            default -> null;
        };
    }

    private static Simple integerOf(int bits) {
        return switch (bits) {
            case Byte.SIZE -> Simple.INT8;
            case Short.SIZE -> Simple.INT16;
            default -> Simple.INT32;
        };
    }

    private static @Nullable StoredType ofInt64(Annotation annotation, LegacyCalendar calendar) {
        return switch (annotation.kind()) {
            case NONE, SIGNED -> new StoredType(Simple.INT64);
            case UNSIGNED -> Unsigned.ofInt64();
            case INSTANT -> instant(toMicros(annotation.size()), calendar.timestamps());
            case LOCAL_TIMESTAMP ->
                    new StoredType(Simple.TIMESTAMP_NTZ, toMicros(annotation.size()));
            default -> null;
        };
    }

    private static StoredType instant(Conversion toMicros, Conversion rebase) {
        return new StoredType(Simple.TIMESTAMP, toMicros.then(Simple.TIMESTAMP, rebase));
    }

    private static Conversion toMicros(int digits) {
        return switch (digits) {
            case Annotation.MILLIS ->
                    Conversion.ofLongs(millis -> Math.multiplyExact(millis, 1000));
            case Annotation.NANOS -> Conversion.ofLongs(nanos -> Math.floorDiv(nanos, 1000));
            default -> Conversion.NONE;
        };
    }

    private static @Nullable StoredType decimal(Type physical, Annotation annotation) {
        FieldType.Decimal type = new FieldType.Decimal(annotation.size(), annotation.scale());
        if (type.precision() < 1
                || type.precision() > MAX_PRECISION
                || type.scale() < 0
                || type.scale() > type.precision()) {
            return null;
        }
        return switch (physical) {
            case INT32 -> type.fitsLong() ? new StoredType(type, Conversion::widen) : null;
            case INT64 -> type.fitsLong() ? new StoredType(type) : null;
            case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY ->
                    new StoredType(
                            type, type.fitsLong() ? StoredType::fromBigEndian : Conversion.NONE);
            default -> null;
        };
    }

    private static void fromBigEndian(ColumnVector from, ColumnVector into) {
        BytesVector bytes = (BytesVector) from;
        byte[] data = bytes.data();
        for (int row = 0; row < bytes.size(); row++) {
            int start = bytes.start(row);
            UnreadableFile.check(bytes.length(row) > 0, "a decimal has no bytes");
            long value = data[start];
            for (int i = 1; i < bytes.length(row); i++) {
                value = Math.multiplyExact(value, 256) | (data[start + i] & 0xFF);
            }
            ((LongVector) into).append(value);
        }
    }

    /**
     * Converts INT96, which is nanoseconds of the day followed by the Julian day. Extreme values
     * overflow as in Spark, on both write and read.
     */
    private static void fromInt96(ColumnVector from, ColumnVector into) {
        BytesVector bytes = (BytesVector) from;
        for (int row = 0; row < bytes.size(); row++) {
            long nanos = LittleEndian.getLong(bytes.data(), bytes.start(row));
            long day = LittleEndian.getInt(bytes.data(), bytes.start(row) + Long.BYTES);
            ((LongVector) into)
                    .append(
                            (day - JULIAN_DAY_OF_1970) * MICROS_PER_DAY
                                    + Math.floorDiv(nanos, 1000));
        }
    }
}
