package io.deltaj.flink.sync.cdc;

import io.deltaj.flink.data.type.ClockText;

import org.apache.flink.cdc.common.data.ArrayData;
import org.apache.flink.cdc.common.data.DateData;
import org.apache.flink.cdc.common.data.LocalZonedTimestampData;
import org.apache.flink.cdc.common.data.MapData;
import org.apache.flink.cdc.common.data.RecordData;
import org.apache.flink.cdc.common.data.TimeData;
import org.apache.flink.cdc.common.data.ZonedTimestampData;
import org.apache.flink.cdc.common.types.DataField;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.cdc.common.types.DataTypeChecks;
import org.apache.flink.cdc.common.types.DataTypeRoot;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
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
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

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

        Unstorable(String what) {
            super(what, null, false, false);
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
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    instant(value -> ((LocalZonedTimestampData) value).toInstant());
            case TIMESTAMP_WITH_TIME_ZONE ->
                    instant(value -> ((ZonedTimestampData) value).toInstant());
            case VARIANT ->
                    new CdcType(
                            new VariantType(),
                            value -> {
                                var variant =
                                        (org.apache.flink.cdc.common.types.variant.BinaryVariant)
                                                value;
                                return new BinaryVariant(variant.getValue(), variant.getMetadata());
                            });
            case ARRAY -> array(type.getChildren().get(0));
            case MAP -> map(type.getChildren().get(0), type.getChildren().get(1));
            case ROW -> row(((org.apache.flink.cdc.common.types.RowType) type).getFields());
        };
    }

    private static CdcType plain(LogicalType type) {
        return new CdcType(type, value -> value);
    }

    private static CdcType decimal(int precision, int scale) {
        return new CdcType(
                new DecimalType(precision, scale),
                value -> {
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

    private static CdcType instant(Function<Object, Instant> reader) {
        return new CdcType(
                new LocalZonedTimestampType(MICROS),
                value -> inMicros(TimestampData.fromInstant(reader.apply(value))));
    }

    /** Flink CDC declares 9 digits when it merges types, so only the values tell. */
    private static TimestampData inMicros(TimestampData time) {
        if (time.getNanoOfMillisecond() % 1000 != 0) {
            throw new Unstorable("a timestamp with nanoseconds, and Delta stores microseconds");
        }
        return time;
    }

    private static CdcType array(DataType element) {
        Elements elements = new Elements(element);
        return new CdcType(
                new ArrayType(elements.type.stored()),
                value -> new GenericArrayData(elements.convert((ArrayData) value)),
                value -> elements.print((ArrayData) value).toString());
    }

    private static CdcType map(DataType key, DataType value) {
        Elements keys = new Elements(key);
        Elements values = new Elements(value);
        return new CdcType(
                new MapType(keys.type.stored(), values.type.stored()),
                map -> {
                    Object[] names = keys.convert(((MapData) map).keyArray());
                    Object[] contents = values.convert(((MapData) map).valueArray());
                    Map<Object, Object> entries = new LinkedHashMap<>();
                    for (int i = 0; i < names.length; i++) {
                        entries.put(names[i], contents[i]);
                    }
                    return new GenericMapData(entries);
                },
                map ->
                        keys.print(((MapData) map).keyArray())
                                + "="
                                + values.print(((MapData) map).valueArray()));
    }

    private static CdcType row(List<DataField> fields) {
        List<CdcType> types = new ArrayList<>();
        List<RecordData.FieldGetter> getters = new ArrayList<>();
        List<RowType.RowField> stored = new ArrayList<>();
        for (DataField field : fields) {
            CdcType type = of(field.getType());
            getters.add(RecordData.createFieldGetter(field.getType().nullable(), types.size()));
            types.add(type);
            stored.add(
                    new RowType.RowField(field.getName(), type.stored(), field.getDescription()));
        }
        return new CdcType(
                new RowType(stored),
                value -> {
                    GenericRowData row = new GenericRowData(types.size());
                    for (int i = 0; i < types.size(); i++) {
                        row.setField(
                                i,
                                types.get(i)
                                        .convert(
                                                getters.get(i).getFieldOrNull((RecordData) value)));
                    }
                    return row;
                },
                value ->
                        IntStream.range(0, types.size())
                                .mapToObj(
                                        i ->
                                                types.get(i)
                                                        .print(
                                                                getters.get(i)
                                                                        .getFieldOrNull(
                                                                                (RecordData)
                                                                                        value)))
                                .collect(Collectors.joining(", ", "(", ")")));
    }

    /** Reads the elements of an array, or the keys or values of a map. */
    private static final class Elements {
        private final CdcType type;
        private final ArrayData.ElementGetter getter;

        Elements(DataType element) {
            type = of(element);
            getter =
                    element.is(DataTypeRoot.VARIANT)
                            ? (array, position) -> {
                                throw new Unstorable(
                                        "a VARIANT in an array or map, which Flink CDC cannot read");
                            }
                            : ArrayData.createElementGetter(element.nullable());
        }

        Object[] convert(ArrayData array) {
            Object[] values = new Object[array.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] = type.convert(getter.getElementOrNull(array, i));
            }
            return values;
        }

        List<String> print(ArrayData array) {
            return IntStream.range(0, array.size())
                    .mapToObj(
                            i ->
                                    type.stored().is(LogicalTypeRoot.VARIANT)
                                            ? "?"
                                            : type.print(getter.getElementOrNull(array, i)))
                    .toList();
        }
    }
}
