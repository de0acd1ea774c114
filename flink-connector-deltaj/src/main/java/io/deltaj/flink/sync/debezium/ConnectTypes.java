package io.deltaj.flink.sync.debezium;

import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Chooses the Flink type and the conversion for a field of a Kafka Connect schema. */
final class ConnectTypes {
    /** Debezium declares the length 2^31 - 1 for a bit string of any length. */
    private static final int MAX_PADDED_BITS = 1 << 16;

    private ConnectTypes() {}

    static JsonConversion readerOf(@Nullable Object declared) {
        if (!(declared instanceof Map<?, ?> schema)
                || !(schema.get("type") instanceof String type)) {
            throw BadEvent.malformed("has no type in the event's schema");
        }
        JsonConversion temporal = ConnectTimes.readerOf(nameOf(schema));
        if (temporal != null) {
            return temporal;
        }
        return switch (nameOf(schema)) {
            case "org.apache.kafka.connect.data.Decimal" ->
                    ConnectDecimals.fixed(
                            number(schema, "connect.decimal.precision", 0),
                            number(schema, "scale", 0));
            case "io.debezium.data.VariableScaleDecimal" -> ConnectDecimals.VARIABLE;
            case "io.debezium.data.Bits" -> bits(number(schema, "length", 0));
            // JSON, XML, UUID, enums, intervals, geometry and vectors are stored as they come.
            default -> plain(type, schema);
        };
    }

    static String nameOf(Map<?, ?> schema) {
        return Objects.requireNonNullElse(JsonTree.textOf(schema, "name"), "");
    }

    /**
     * Returns the database's name of a type, or nothing without {@code
     * column.propagate.source.type}.
     */
    static String sourceTypeOf(Map<?, ?> schema) {
        return parameter(schema, "__debezium.source.column.type").toUpperCase(Locale.ROOT);
    }

    private static JsonConversion plain(String type, Map<?, ?> schema) {
        return switch (type) {
            case "boolean" -> JsonConversion.BOOLEAN;
            case "int8" ->
                    new JsonConversion(new TinyIntType(), v -> (byte) JsonConversion.integer(v, 8));
            case "int16" ->
                    new JsonConversion(
                            new SmallIntType(), v -> (short) JsonConversion.integer(v, 16));
            case "int32" ->
                    new JsonConversion(new IntType(), v -> (int) JsonConversion.integer(v, 32));
            case "int64" -> isUnsigned(schema) ? ConnectDecimals.UNSIGNED : JsonConversion.BIGINT;
            case "float", "float32" -> JsonConversion.FLOAT;
            case "double", "float64" -> JsonConversion.DOUBLE;
            case "string" -> JsonConversion.STRING;
            case "bytes" -> JsonConversion.BYTES;
            case "array" -> JsonConversion.arrayOf(readerOf(schema.get("items")));
            case "map" -> map(readerOf(schema.get("keys")), readerOf(schema.get("values")));
            case "struct" -> struct(ConnectSchema.fieldsOf(schema));
            default -> throw BadEvent.malformed("has the unknown type " + BadEvent.quote(type));
        };
    }

    /** Only the source's type tells that a negative long has wrapped around. */
    private static boolean isUnsigned(Map<?, ?> schema) {
        return sourceTypeOf(schema).matches("(BIGINT|INT8) UNSIGNED.*");
    }

    /** Debezium sends the lowest byte first, and databases show the highest first. */
    private static JsonConversion bits(int length) {
        int padded = length > 0 && length <= MAX_PADDED_BITS ? (length + 7) / 8 : 0;
        return JsonConversion.ofBytes(
                json -> {
                    byte[] sent = JsonConversion.bytes(json);
                    byte[] stored = new byte[Math.max(padded, sent.length)];
                    for (int i = 0; i < sent.length; i++) {
                        stored[stored.length - 1 - i] = sent[i];
                    }
                    return stored;
                });
    }

    /** A map with string keys is an object, and any other is an array of pairs. */
    private static JsonConversion map(JsonConversion keys, JsonConversion values) {
        return new JsonConversion(
                new MapType(keys.type(), values.type()),
                json -> {
                    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
                    if (json instanceof Map<?, ?> fields) {
                        fields.forEach((k, v) -> map.put(keys.read(k), values.read(v)));
                    } else if (json instanceof List<?> pairs) {
                        for (Object entry : pairs) {
                            if (!(entry instanceof List<?> pair) || pair.size() != 2) {
                                throw BadEvent.expected("a map");
                            }
                            map.put(keys.read(pair.get(0)), values.read(pair.get(1)));
                        }
                        if (map.size() != pairs.size()) {
                            throw BadEvent.unstorable("a map with a repeated key");
                        }
                    } else {
                        throw BadEvent.expected("a map");
                    }
                    return new GenericMapData(map);
                });
    }

    private static JsonConversion struct(Map<String, Map<?, ?>> fields) {
        String[] names = fields.keySet().toArray(String[]::new);
        List<JsonConversion> readers =
                fields.values().stream().map(ConnectTypes::readerOf).toList();
        Set<String> declared = Set.of(names);
        return new JsonConversion(
                RowType.of(
                        readers.stream().map(JsonConversion::type).toArray(LogicalType[]::new),
                        names),
                json -> {
                    if (!(json instanceof Map<?, ?> values)
                            || !declared.containsAll(values.keySet())) {
                        throw BadEvent.expected("an object with the declared fields");
                    }
                    GenericRowData row = new GenericRowData(names.length);
                    for (int i = 0; i < names.length; i++) {
                        row.setField(i, readers.get(i).read(values.get(names[i])));
                    }
                    return row;
                });
    }

    private static String parameter(Map<?, ?> schema, String name) {
        return schema.get("parameters") instanceof Map<?, ?> parameters
                ? Objects.toString(parameters.get(name), "")
                : "";
    }

    private static int number(Map<?, ?> schema, String name, int ifAbsent) {
        String text = parameter(schema, name);
        try {
            return text.isEmpty() ? ifAbsent : Integer.parseInt(text);
        } catch (NumberFormatException e) {
            throw BadEvent.malformed("has a " + name + " in the event's schema that is no number");
        }
    }
}
