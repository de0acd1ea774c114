package io.deltaj.testing;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.types.variant.Variant;

import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A row as one exact line of JSON, in the corpus's notation: floating-point numbers by their bits,
 * dates in days, timestamps in microseconds, maps as ordered pairs.
 */
public final class RowText {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final ObjectMapper JSON =
            JsonMapper.builder()
                    .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                    .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
                    .build();

    private RowText() {}

    /** Prints a Flink {@code Row}, or a list of plain Java values. */
    public static String of(Object row) {
        return node(row).toString();
    }

    public static String of(RowData row, RowType type) {
        return of(plain(row, type));
    }

    /** Reprints a line that another program wrote, so that equal rows are equal text. */
    public static String normalize(String line) {
        return normalize(parse(line)).toString();
    }

    private static JsonNode normalize(JsonNode node) {
        if (node.isArray()) {
            return NODES.arrayNode().addAll(node.valueStream().map(RowText::normalize).toList());
        }
        boolean isVariant = node.isTextual() && node.asText().startsWith("v:");
        return isVariant ? variant(node.asText().substring(2)) : node;
    }

    private static JsonNode variant(String json) {
        try {
            return NODES.textNode("v:" + JSON.writeValueAsString(parse(json)));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static JsonNode parse(String json) {
        try {
            return JSON.readTree(json);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static JsonNode node(Object value) {
        if (value == null) {
            return NODES.nullNode();
        } else if (value instanceof Boolean flag) {
            return NODES.booleanNode(flag);
        } else if (value instanceof Float number) {
            return NODES.textNode("f:" + Integer.toHexString(Float.floatToIntBits(number)));
        } else if (value instanceof Double number) {
            return NODES.textNode("d:" + Long.toHexString(Double.doubleToLongBits(number)));
        } else if (value instanceof BigDecimal number) {
            return NODES.textNode(number.toPlainString());
        } else if (value instanceof Number number) {
            return NODES.numberNode(number.longValue());
        } else if (value instanceof String text) {
            return NODES.textNode(text);
        } else if (value instanceof byte[] bytes) {
            return NODES.textNode("x:" + HexFormat.of().formatHex(bytes));
        } else if (value instanceof LocalDate date) {
            return NODES.numberNode(date.toEpochDay());
        } else if (value instanceof LocalDateTime time) {
            return node(time.toInstant(ZoneOffset.UTC));
        } else if (value instanceof Instant time) {
            return NODES.numberNode(time.getEpochSecond() * 1_000_000 + time.getNano() / 1000);
        } else if (value instanceof Variant variant) {
            return variant(variant.toJson());
        } else if (value instanceof Map<?, ?> map) {
            List<ArrayNode> pairs = new ArrayList<>();
            map.forEach((key, item) -> pairs.add(NODES.arrayNode().add(node(key)).add(node(item))));
            pairs.sort(Comparator.comparing(pair -> pair.get(0).toString()));
            return NODES.arrayNode().addAll(pairs);
        } else if (value instanceof List<?> list) {
            return NODES.arrayNode().addAll(list.stream().map(RowText::node).toList());
        } else if (value instanceof Row row) {
            return node(IntStream.range(0, row.getArity()).mapToObj(row::getField).toList());
        }
        return node(
                IntStream.range(0, Array.getLength(value))
                        .mapToObj(i -> Array.get(value, i))
                        .toList());
    }

    private static Object plain(Object value, LogicalType type) {
        if (value instanceof StringData text) {
            return text.toString();
        } else if (value instanceof DecimalData number) {
            return number.toBigDecimal();
        } else if (value instanceof TimestampData time) {
            return time.toInstant();
        } else if (value instanceof RowData row) {
            List<LogicalType> types = type.getChildren();
            List<Object> fields = new ArrayList<>();
            for (int i = 0; i < types.size(); i++) {
                RowData.FieldGetter getter = RowData.createFieldGetter(types.get(i).copy(true), i);
                fields.add(plain(getter.getFieldOrNull(row), types.get(i)));
            }
            return fields;
        } else if (value instanceof ArrayData array) {
            return elements(array, type.getChildren().get(0));
        } else if (value instanceof MapData map) {
            List<Object> keys = elements(map.keyArray(), type.getChildren().get(0));
            List<Object> values = elements(map.valueArray(), type.getChildren().get(1));
            Map<Object, Object> entries = new LinkedHashMap<>();
            IntStream.range(0, keys.size()).forEach(i -> entries.put(keys.get(i), values.get(i)));
            return entries;
        }
        return value;
    }

    private static List<Object> elements(ArrayData array, LogicalType type) {
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
        return IntStream.range(0, array.size())
                .mapToObj(i -> plain(getter.getElementOrNull(array, i), type))
                .toList();
    }
}
