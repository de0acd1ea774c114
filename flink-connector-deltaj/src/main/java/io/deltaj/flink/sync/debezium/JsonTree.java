package io.deltaj.flink.sync.debezium;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads JSON without rounding a number. A value is null, or a {@code Boolean}, {@code Long}, {@link
 * JsonNumber}, {@code String}, {@code List} or {@code Map}.
 */
final class JsonTree {
    static final int MAX_BYTES = 128 << 20;
    static final int MAX_DEPTH = 64;

    private static final JsonFactory FACTORY =
            JsonFactory.builder()
                    .disable(JsonFactory.Feature.CHARSET_DETECTION)
                    .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
                    .streamReadConstraints(
                            StreamReadConstraints.builder()
                                    .maxStringLength(MAX_BYTES)
                                    .maxNumberLength(JsonNumber.MAX_DIGITS)
                                    .build())
                    .build();

    private JsonTree() {}

    static JsonParser parser(byte[] bytes, int from, int to) throws IOException {
        return FACTORY.createParser(bytes, from, to - from);
    }

    /** Reads a range that holds one value, or only white space. */
    static @Nullable Object read(byte[] bytes, int from, int to) {
        try (JsonParser json = parser(bytes, from, to)) {
            Object value = json.nextToken() == null ? null : value(json, 0);
            if (json.nextToken() != null) {
                throw BadEvent.malformed("has more than one JSON value");
            }
            return value;
        } catch (IOException e) {
            throw notJson(e, from);
        }
    }

    /** Leaves out Jackson's message, which quotes the input. */
    static BadEvent notJson(IOException failure, int from) {
        if (failure instanceof StreamConstraintsException) {
            return BadEvent.malformed("has a number or name that is too long, or nests too deeply");
        }
        return BadEvent.malformed(
                failure instanceof JsonProcessingException syntax && syntax.getLocation() != null
                        ? "is not JSON at byte " + (from + syntax.getLocation().getByteOffset())
                        : "is not JSON");
    }

    private static @Nullable Object value(JsonParser json, int depth) throws IOException {
        if (depth > MAX_DEPTH) {
            throw BadEvent.malformed("nests more than " + MAX_DEPTH + " levels deep");
        }
        return switch (json.currentToken()) {
            case VALUE_STRING -> json.getText();
            case VALUE_NUMBER_INT ->
                    json.getNumberType() == JsonParser.NumberType.BIG_INTEGER
                            ? new JsonNumber(json.getText())
                            : (Object) json.getLongValue();
            case VALUE_NUMBER_FLOAT -> new JsonNumber(json.getText());
            case VALUE_TRUE -> true;
            case VALUE_FALSE -> false;
            case START_ARRAY -> elements(json, depth + 1);
            case START_OBJECT -> fields(json, depth + 1);
            default -> null;
        };
    }

    private static List<@Nullable Object> elements(JsonParser json, int depth) throws IOException {
        List<@Nullable Object> elements = new ArrayList<>();
        while (json.nextToken() != JsonToken.END_ARRAY) {
            elements.add(value(json, depth));
        }
        return elements;
    }

    private static Map<String, @Nullable Object> fields(JsonParser json, int depth)
            throws IOException {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>(32);
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            json.nextToken();
            int known = fields.size();
            fields.put(name, value(json, depth));
            if (fields.size() == known) {
                throw BadEvent.malformed("has the field " + BadEvent.quote(name) + " twice");
            }
        }
        return fields;
    }

    /** Returns the fields of an object, or null for any other value. */
    @SuppressWarnings("unchecked")
    static @Nullable Map<String, @Nullable Object> asObject(@Nullable Object value) {
        return value instanceof Map<?, ?> fields ? (Map<String, @Nullable Object>) fields : null;
    }

    /** Returns a field that is a string, or else null. */
    static @Nullable String textOf(Map<?, ?> object, String field) {
        return object.get(field) instanceof String text ? text : null;
    }

    /** Returns a value as compact JSON, with each number as it was written. */
    static String write(Object value) {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = FACTORY.createGenerator(text)) {
            write(value, json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    private static void write(@Nullable Object value, JsonGenerator json) throws IOException {
        if (value instanceof Map<?, ?> fields) {
            json.writeStartObject();
            for (Map.Entry<?, ?> field : fields.entrySet()) {
                json.writeFieldName(String.valueOf(field.getKey()));
                write(field.getValue(), json);
            }
            json.writeEndObject();
        } else if (value instanceof List<?> elements) {
            json.writeStartArray();
            for (Object element : elements) {
                write(element, json);
            }
            json.writeEndArray();
        } else if (value instanceof JsonNumber number) {
            json.writeNumber(number.text());
        } else {
            json.writeObject(value);
        }
    }
}
