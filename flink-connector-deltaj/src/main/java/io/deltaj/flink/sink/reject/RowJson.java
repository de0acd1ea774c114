package io.deltaj.flink.sink.reject;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.expr.Values;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.variant.BinaryVariant;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.DateTimeException;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Prints a row as a JSON object by column name. It prints every value that a Flink row can hold,
 * also those that no table can store, and loses nothing of them.
 */
@Internal
public final class RowJson {
    private final Printer root;

    @FunctionalInterface
    private interface Printer {
        void print(JsonGenerator out, Object value) throws IOException;
    }

    private record Member(String name, RowData.FieldGetter getter, Printer printer) {}

    /** Leaves out the {@code omitted} fields, whose values mean nothing. */
    public RowJson(RowType type, List<String> omitted) {
        this.root = object(type, omitted);
    }

    public String print(RowData row) {
        return Json.print(out -> root.print(out, row));
    }

    /** Returns the members of a parsed row, by name in any letter case. */
    public static Map<String, Object> fieldsOf(Map<?, ?> object) {
        Map<String, Object> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        object.forEach((name, value) -> fields.put(String.valueOf(name), value));
        return fields;
    }

    /**
     * Turns a parsed member back into a value for expressions, or null if it is none of that type.
     * Arrays and maps keep their parsed elements, which no expression reads.
     */
    public static @Nullable Object read(@Nullable Object json, DataType type) {
        try {
            if (type instanceof StructType struct && json instanceof Map<?, ?> object) {
                Map<String, Object> fields = fieldsOf(object);
                return struct.fields().stream()
                        .map(field -> read(fields.get(field.name()), field.type()))
                        .toList();
            } else if (json instanceof Map || json instanceof List) {
                return type instanceof ArrayType || type instanceof MapType ? json : null;
            }
            return type == PrimitiveType.BINARY && json instanceof String text
                    ? Base64.getDecoder().decode(text)
                    : Values.cast(json, type);
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException unfit) {
            return null;
        }
    }

    private static void print(JsonGenerator out, Printer printer, @Nullable Object value)
            throws IOException {
        if (value == null) {
            out.writeNull();
        } else {
            printer.print(out, value);
        }
    }

    private static Printer printerOf(LogicalType declared) {
        LogicalType type = TypeMapping.plain(declared);
        return switch (type.getTypeRoot()) {
            case CHAR, VARCHAR -> (out, value) -> printText(out, (StringData) value);
            case BINARY, VARBINARY -> (out, value) -> out.writeBinary((byte[]) value);
            case DECIMAL ->
                    (out, value) ->
                            out.writeNumber(((DecimalData) value).toBigDecimal().toPlainString());
            case DATE, INTERVAL_YEAR_MONTH, INTERVAL_DAY_TIME ->
                    (out, value) ->
                            out.writeString(String.valueOf(FlinkValues.toDelta(value, type)));
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    (out, value) -> out.writeString(((TimestampData) value).toInstant().toString());
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                    (out, value) -> printLocalTime(out, (TimestampData) value);
            case VARIANT -> (out, value) -> printVariant(out, (BinaryVariant) value);
            case ROW -> object((RowType) type, List.of());
            case ARRAY -> array(new Elements(type.getChildren().get(0)));
            case MAP -> map(type.getChildren().get(0), type.getChildren().get(1));
            // Booleans and numbers. Jackson quotes NaN and the infinities.
            default -> Json::write;
        };
    }

    private static Printer object(RowType type, List<String> omitted) {
        List<Member> members = new ArrayList<>();
        for (int i = 0; i < type.getFieldCount(); i++) {
            RowType.RowField field = type.getFields().get(i);
            if (omitted.stream().noneMatch(field.getName()::equalsIgnoreCase)) {
                // A row may be bad just because it has null where its type says NOT NULL.
                RowData.FieldGetter getter =
                        field.getType().is(LogicalTypeRoot.NULL)
                                ? row -> null
                                : RowData.createFieldGetter(field.getType().copy(true), i);
                members.add(new Member(field.getName(), getter, printerOf(field.getType())));
            }
        }
        return (out, value) -> {
            out.writeStartObject();
            for (Member member : members) {
                out.writeFieldName(member.name());
                print(out, member.printer(), member.getter().getFieldOrNull((RowData) value));
            }
            out.writeEndObject();
        };
    }

    /** Prints the elements of an array, or the keys or values of a map. */
    private record Elements(ArrayData.ElementGetter getter, Printer printer) {
        Elements(LogicalType type) {
            this(
                    type.is(LogicalTypeRoot.NULL)
                            ? (array, position) -> null
                            : ArrayData.createElementGetter(type.copy(true)),
                    printerOf(type));
        }

        void print(JsonGenerator out, ArrayData array, int position) throws IOException {
            RowJson.print(out, printer, getter.getElementOrNull(array, position));
        }
    }

    private static Printer array(Elements elements) {
        return (out, value) -> {
            ArrayData array = (ArrayData) value;
            out.writeStartArray();
            for (int i = 0; i < array.size(); i++) {
                elements.print(out, array, i);
            }
            out.writeEndArray();
        };
    }

    /** A map is an object if all its keys are text, and otherwise an array of entries. */
    private static Printer map(LogicalType keyType, LogicalType valueType) {
        boolean stringKeys = TypeMapping.plain(keyType).is(LogicalTypeFamily.CHARACTER_STRING);
        Elements keys = new Elements(keyType);
        Elements values = new Elements(valueType);
        return (out, value) -> {
            ArrayData keyArray = ((MapData) value).keyArray();
            ArrayData valueArray = ((MapData) value).valueArray();
            if (stringKeys && isAllText(keyArray)) {
                out.writeStartObject();
                for (int i = 0; i < keyArray.size(); i++) {
                    out.writeFieldName(keyArray.getString(i).toString());
                    values.print(out, valueArray, i);
                }
                out.writeEndObject();
                return;
            }
            out.writeStartArray();
            for (int i = 0; i < keyArray.size(); i++) {
                out.writeStartObject();
                out.writeFieldName("key");
                keys.print(out, keyArray, i);
                out.writeFieldName("value");
                values.print(out, valueArray, i);
                out.writeEndObject();
            }
            out.writeEndArray();
        };
    }

    private static boolean isAllText(ArrayData strings) {
        return IntStream.range(0, strings.size())
                .allMatch(
                        i ->
                                !strings.isNullAt(i)
                                        && decode(strings.getString(i).toBytes()) != null);
    }

    private static void printText(JsonGenerator out, StringData value) throws IOException {
        byte[] bytes = value.toBytes();
        String text = decode(bytes);
        if (text != null) {
            out.writeString(text);
        } else {
            out.writeStartObject();
            out.writeBinaryField("base64", bytes);
            out.writeEndObject();
        }
    }

    /** Returns null for bytes that are not UTF-8. */
    private static @Nullable String decode(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return Arrays.equals(bytes, text.getBytes(UTF_8)) ? text : null;
    }

    /** Flink's own conversion to a local time overflows for the years that Delta refuses. */
    private static void printLocalTime(JsonGenerator out, TimestampData time) throws IOException {
        out.writeString(
                DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
                        time.toInstant().atOffset(ZoneOffset.UTC)));
    }

    /** Flink prints no JSON for a damaged variant, and invalid JSON for one that holds NaN. */
    private static void printVariant(JsonGenerator out, BinaryVariant variant) throws IOException {
        String json;
        try {
            json = variant.toJson();
            Json.parse(json);
        } catch (RuntimeException | StackOverflowError unprintable) {
            out.writeStartObject();
            out.writeBinaryField("metadata", variant.getMetadata());
            out.writeBinaryField("value", variant.getValue());
            out.writeEndObject();
            return;
        }
        out.writeRawValue(json);
    }
}
