package io.deltaj.flink.sync.cdc;

import io.deltaj.flink.data.type.ClockText;

import org.apache.flink.cdc.common.data.DateData;
import org.apache.flink.cdc.common.data.LocalZonedTimestampData;
import org.apache.flink.cdc.common.data.TimeData;
import org.apache.flink.cdc.common.data.ZonedTimestampData;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.cdc.common.types.DataTypeChecks;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.VariantType;
import org.apache.flink.types.variant.BinaryVariant;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.Base64;
import java.util.function.Function;

/**
 * How the values of one of Flink CDC's types are stored.
 *
 * @param stored nullable at every depth, and without the lengths that Delta does not keep
 * @param converter turns a value that is not null into Flink's form
 * @param printer spells such a value for the table of rejected rows
 */
record CdcType(
        LogicalType stored, Function<Object, Object> converter, Function<Object, String> printer) {
    private static final int MICROS = 6;

    /** A value that Delta cannot hold. The message is a noun phrase. */
    static final class Unstorable extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final String remedy;

        Unstorable(String what) {
            this(what, "Cast or leave out that column in a transform of the pipeline");
        }

        Unstorable(String what, String remedy) {
            super(what, null, false, false);
            this.remedy = remedy;
        }
    }

    private CdcType(LogicalType stored, Function<Object, Object> converter) {
        this(stored, converter, Object::toString);
    }

    @Nullable Object convert(@Nullable Object value) {
        return value == null ? null : converter.apply(value);
    }

    String print(@Nullable Object value) {
        return value == null ? "null" : printer.apply(value);
    }

    static CdcType of(DataType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> plain(new BooleanType());
            case TINYINT -> plain(new TinyIntType());
            case SMALLINT -> plain(new SmallIntType());
            case INTEGER -> plain(new IntType());
            case BIGINT -> plain(new BigIntType());
            case FLOAT -> plain(new FloatType());
            case DOUBLE -> plain(new DoubleType());
            case BINARY, VARBINARY ->
                    new CdcType(
                            new VarBinaryType(VarBinaryType.MAX_LENGTH),
                            value -> value,
                            value -> Base64.getEncoder().encodeToString((byte[]) value));
            case CHAR, VARCHAR ->
                    new CdcType(
                            VarCharType.STRING_TYPE,
                            value ->
                                    StringData.fromBytes(
                                            ((org.apache.flink.cdc.common.data.StringData) value)
                                                    .toBytes()));
            case DECIMAL ->
                    decimal(DataTypeChecks.getPrecision(type), DataTypeChecks.getScale(type));
            // An array gives its dates and times as numbers.
            case DATE ->
                    new CdcType(
                            new DateType(),
                            value ->
                                    value instanceof DateData date
                                            ? (Object) date.toEpochDay()
                                            : value);
            case TIME_WITHOUT_TIME_ZONE ->
                    new CdcType(
                            VarCharType.STRING_TYPE,
                            value -> StringData.fromString(time(value)),
                            CdcType::time);
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                    new CdcType(
                            new TimestampType(MICROS),
                            value -> {
                                var time = (org.apache.flink.cdc.common.data.TimestampData) value;
                                return inMicros(
                                        TimestampData.fromEpochMillis(
                                                time.getMillisecond(),
                                                time.getNanoOfMillisecond()));
                            });
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE, TIMESTAMP_WITH_TIME_ZONE ->
                    new CdcType(
                            new LocalZonedTimestampType(MICROS),
                            value -> inMicros(TimestampData.fromInstant(instant(value))));
            case VARIANT ->
                    new CdcType(
                            new VariantType(),
                            value -> {
                                var variant =
                                        (org.apache.flink.cdc.common.types.variant.BinaryVariant)
                                                value;
                                return new BinaryVariant(variant.getValue(), variant.getMetadata());
                            });
            case ARRAY -> NestedTypes.array(type.getChildren().get(0));
            case MAP -> NestedTypes.map(type.getChildren().get(0), type.getChildren().get(1));
            case ROW ->
                    NestedTypes.row(((org.apache.flink.cdc.common.types.RowType) type).getFields());
        };
    }

    private static CdcType plain(LogicalType type) {
        return new CdcType(type, value -> value);
    }

    private static CdcType decimal(int precision, int scale) {
        return new CdcType(
                new DecimalType(precision, scale),
                value -> {
                    if (value instanceof FieldGetters.Unscaled) {
                        throw new Unstorable(
                                "a number whose scale the source has lost, as it does for PostgreSQL's numeric without a precision",
                                "Give the column a precision, or the source 'debezium.decimal.handling.mode: string'");
                    }
                    BigDecimal number =
                            ((org.apache.flink.cdc.common.data.DecimalData) value).toBigDecimal();
                    DecimalData fitted = DecimalData.fromBigDecimal(number, precision, scale);
                    if (fitted == null || fitted.toBigDecimal().compareTo(number) != 0) {
                        throw new Unstorable(
                                "a number that does not fit DECIMAL(%d, %d)"
                                        .formatted(precision, scale));
                    }
                    return fitted;
                });
    }

    private static String time(Object value) {
        return ClockText.of(
                value instanceof TimeData time ? time.toMillisOfDay() : (Integer) value, 1000);
    }

    private static Instant instant(Object value) {
        return value instanceof ZonedTimestampData zoned
                ? zoned.toInstant()
                : ((LocalZonedTimestampData) value).toInstant();
    }

    /** Flink CDC declares 9 digits when it merges types, so only the values tell. */
    private static TimestampData inMicros(TimestampData time) {
        if (time.getNanoOfMillisecond() % 1000 != 0) {
            throw new Unstorable("a timestamp with nanoseconds, and Delta stores microseconds");
        }
        return time;
    }
}
