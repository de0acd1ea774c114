package io.deltaj.flink.data.type;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Period;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Converts single values between Flink's internal form and the Java classes of {@link
 * io.deltaj.log.schema.DataType}. It allocates, so it serves expressions and partition values, not
 * the bulk of the data. A variant stays Flink's {@code Variant}.
 */
@Internal
public final class FlinkValues {
    private FlinkValues() {}

    /** Returns the value of one field. */
    public static @Nullable Object toDelta(RowData row, int position, LogicalType type) {
        return toDelta(
                RowData.createFieldGetter(type.copy(true), position).getFieldOrNull(row), type);
    }

    public static @Nullable Object toDelta(@Nullable Object value, LogicalType declared) {
        if (value == null) {
            return null;
        }
        LogicalType type = TypeMapping.plain(declared);
        return switch (type.getTypeRoot()) {
            case CHAR, VARCHAR -> value.toString();
            case DECIMAL -> ((DecimalData) value).toBigDecimal();
            case DATE -> LocalDate.ofEpochDay((Integer) value);
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> truncate((TimestampData) value).toInstant();
            case TIMESTAMP_WITHOUT_TIME_ZONE -> truncate((TimestampData) value).toLocalDateTime();
            case INTERVAL_YEAR_MONTH -> Period.ofMonths((Integer) value).normalized();
            case INTERVAL_DAY_TIME -> Duration.ofMillis((Long) value);
            case ARRAY -> toList((ArrayData) value, type.getChildren().get(0));
            case MAP -> toMap((MapData) value, type.getChildren());
            case ROW -> toFields((RowData) value, type.getChildren());
            default -> value;
        };
    }

    public static @Nullable Object toFlink(@Nullable Object value, LogicalType declared) {
        if (value == null) {
            return null;
        }
        LogicalType type = TypeMapping.plain(declared);
        List<LogicalType> children = type.getChildren();
        return switch (type.getTypeRoot()) {
            case CHAR, VARCHAR -> StringData.fromString((String) value);
            case DECIMAL -> toDecimal((BigDecimal) value, type);
            case DATE -> Math.toIntExact(((LocalDate) value).toEpochDay());
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> TimestampData.fromInstant((Instant) value);
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                    TimestampData.fromLocalDateTime((LocalDateTime) value);
            case ARRAY ->
                    new GenericArrayData(
                            ((List<?>) value)
                                    .stream()
                                            .map(item -> toFlink(item, children.get(0)))
                                            .toArray());
            case INTERVAL_YEAR_MONTH -> Math.toIntExact(((Period) value).toTotalMonths());
            case INTERVAL_DAY_TIME -> ((Duration) value).toMillis();
            case MAP -> toMapData((Map<?, ?>) value, children);
            case ROW -> toRow((List<?>) value, children);
            default -> value;
        };
    }

    /** Returns the microseconds since the epoch, or throws {@link ArithmeticException}. */
    public static long toMicros(TimestampData time) {
        return Math.addExact(
                Math.multiplyExact(time.getMillisecond(), 1000),
                time.getNanoOfMillisecond() / 1000);
    }

    public static TimestampData fromMicros(long micros) {
        return TimestampData.fromEpochMillis(
                Math.floorDiv(micros, 1000), Math.floorMod(micros, 1000) * 1000);
    }

    private static TimestampData truncate(TimestampData time) {
        return TimestampData.fromEpochMillis(
                time.getMillisecond(), time.getNanoOfMillisecond() / 1000 * 1000);
    }

    private static DecimalData toDecimal(BigDecimal value, LogicalType type) {
        DecimalData decimal =
                DecimalData.fromBigDecimal(
                        value,
                        LogicalTypeChecks.getPrecision(type),
                        LogicalTypeChecks.getScale(type));
        if (decimal == null) {
            throw new IllegalArgumentException(value + " does not fit " + type + '.');
        }
        return decimal;
    }

    private static List<@Nullable Object> toList(ArrayData array, LogicalType elementType) {
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(elementType.copy(true));
        List<@Nullable Object> list = new ArrayList<>(array.size());
        for (int i = 0; i < array.size(); i++) {
            list.add(toDelta(getter.getElementOrNull(array, i), elementType));
        }
        return list;
    }

    private static Map<?, ?> toMap(MapData map, List<LogicalType> types) {
        List<@Nullable Object> keys = toList(map.keyArray(), types.get(0));
        List<@Nullable Object> values = toList(map.valueArray(), types.get(1));
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        for (int i = 0; i < keys.size(); i++) {
            entries.put(keys.get(i), values.get(i));
        }
        return entries;
    }

    private static List<@Nullable Object> toFields(RowData row, List<LogicalType> types) {
        List<@Nullable Object> fields = new ArrayList<>(types.size());
        for (int i = 0; i < types.size(); i++) {
            fields.add(toDelta(row, i, types.get(i)));
        }
        return fields;
    }

    private static MapData toMapData(Map<?, ?> map, List<LogicalType> types) {
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        map.forEach(
                (key, item) ->
                        entries.put(toFlink(key, types.get(0)), toFlink(item, types.get(1))));
        return new GenericMapData(entries);
    }

    private static RowData toRow(List<?> fields, List<LogicalType> types) {
        GenericRowData row = new GenericRowData(types.size());
        for (int i = 0; i < types.size(); i++) {
            row.setField(i, toFlink(fields.get(i), types.get(i)));
        }
        return row;
    }
}
