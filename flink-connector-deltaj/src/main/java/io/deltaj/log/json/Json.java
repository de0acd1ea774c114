package io.deltaj.log.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Converts JSON text to and from plain values: null, String, Boolean, Long, BigDecimal, List, and
 * Map with its keys in order. Malformed text throws {@link IllegalArgumentException}.
 */
@Internal
public final class Json {
    /** The longest line of a log file, in bytes, and so the longest string in one. */
    public static final int MAX_LINE_LENGTH = 64 << 20;

    /** The longest key of an object, in bytes. */
    public static final int MAX_NAME_LENGTH = 50_000;

    private static final int MAX_DEPTH = 1000;
    private static final int MAX_NUMBER_LENGTH = 1000;

    private static final JsonFactory FACTORY =
            JsonFactory.builder()
                    .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
                    .streamReadConstraints(
                            StreamReadConstraints.builder()
                                    .maxStringLength(MAX_LINE_LENGTH)
                                    .maxNameLength(MAX_NAME_LENGTH)
                                    .maxNestingDepth(MAX_DEPTH)
                                    .maxNumberLength(MAX_NUMBER_LENGTH)
                                    .build())
                    .build();

    private Json() {}

    /** Code that writes one value token by token. */
    @FunctionalInterface
    public interface Printer {
        void print(JsonGenerator out) throws IOException;
    }

    /** Returns the factory of streaming parsers and generators, with deltaj's limits. */
    public static JsonFactory factory() {
        return FACTORY;
    }

    public static @Nullable Object parse(String text) {
        try (JsonParser in = FACTORY.createParser(text)) {
            in.nextToken();
            Object value = read(in);
            expectEnd(in);
            return value;
        } catch (IOException e) {
            throw malformed(e);
        }
    }

    @SuppressWarnings("unchecked")
    public static Map<String, Object> parseObject(String text) {
        if (parse(text) instanceof Map<?, ?> object) {
            return (Map<String, Object>) object;
        }
        throw new IllegalArgumentException("expected a JSON object");
    }

    /** Prints plain values, and also any other Number or Iterable. */
    public static String write(@Nullable Object value) {
        return print(out -> write(out, value));
    }

    public static String print(Printer printer) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = FACTORY.createGenerator(text)) {
            printer.print(out);
        } catch (IOException e) {
            throw malformed(e);
        }
        return text.toString();
    }

    /** Reads the value that starts at the parser's current token. */
    public static @Nullable Object read(JsonParser in) throws IOException {
        JsonToken token = in.currentToken();
        if (token == null) {
            throw new IllegalArgumentException("the JSON text is empty");
        }
        return switch (token) {
            case START_OBJECT -> readObject(in);
            case START_ARRAY -> readArray(in);
            case VALUE_STRING -> in.getText();
            case VALUE_TRUE, VALUE_FALSE -> in.getBooleanValue();
            case VALUE_NUMBER_FLOAT -> in.getDecimalValue();
            case VALUE_NUMBER_INT ->
                    in.getNumberType() == JsonParser.NumberType.BIG_INTEGER
                            ? in.getDecimalValue()
                            : (Object) in.getLongValue();
            default -> null;
        };
    }

    /** Reads the rest of the object whose opening brace is the parser's current token. */
    public static Map<String, Object> readObject(JsonParser in) throws IOException {
        Map<String, Object> object = new LinkedHashMap<>();
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            in.nextToken();
            object.put(name, read(in));
        }
        return object;
    }

    private static List<Object> readArray(JsonParser in) throws IOException {
        List<Object> array = new ArrayList<>();
        while (in.nextToken() != JsonToken.END_ARRAY) {
            array.add(read(in));
        }
        return array;
    }

    public static void write(JsonGenerator out, @Nullable Object value) throws IOException {
        if (value == null) {
            out.writeNull();
        } else if (value instanceof String text) {
            out.writeString(text);
        } else if (value instanceof Boolean flag) {
            out.writeBoolean(flag);
        } else if (value instanceof BigDecimal decimal) {
            out.writeNumber(decimal);
        } else if (value instanceof Double number) {
            out.writeNumber(number.doubleValue());
        } else if (value instanceof Float number) {
            out.writeNumber(number.floatValue());
        } else if (value instanceof Number whole) {
            out.writeNumber(whole.toString());
        } else if (value instanceof Map<?, ?> object) {
            out.writeStartObject();
            for (Map.Entry<?, ?> field : object.entrySet()) {
                out.writeFieldName(String.valueOf(field.getKey()));
                write(out, field.getValue());
            }
            out.writeEndObject();
        } else if (value instanceof Iterable<?> array) {
            out.writeStartArray();
            for (Object element : array) {
                write(out, element);
            }
            out.writeEndArray();
        } else {
            throw new IllegalArgumentException(value.getClass() + " has no JSON form");
        }
    }

    public static void checkLineLength(long bytes) {
        if (bytes > MAX_LINE_LENGTH) {
            throw new IllegalArgumentException(
                    "a line is longer than the limit of " + (MAX_LINE_LENGTH >> 20) + " MB");
        }
    }

    public static void expectEnd(JsonParser in) throws IOException {
        if (in.nextToken() != null) {
            throw new IllegalArgumentException("more text follows the JSON value");
        }
    }

    /** Converts a parser's exception, leaving out its description of the input source. */
    public static IllegalArgumentException malformed(IOException cause) {
        String reason =
                cause instanceof JsonProcessingException json
                        ? json.getOriginalMessage()
                        : cause.getMessage();
        if (cause instanceof StreamConstraintsException) {
            return new IllegalArgumentException(
                    "the JSON is past a limit: "
                            + String.valueOf(reason).replaceFirst(", from `.*`", ""),
                    cause);
        }
        return new IllegalArgumentException("malformed JSON: " + reason, cause);
    }
}
