package io.deltaj.flink.sync.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * A Flink type, and how a JSON value becomes a value of it.
 *
 * @param conversion gets no null, and throws {@link BadEvent} rather than change a value
 */
record JsonConversion(LogicalType type, Function<Object, Object> conversion) {
    static final JsonConversion BOOLEAN =
            new JsonConversion(new BooleanType(), JsonConversion::bool);
    static final JsonConversion BIGINT =
            new JsonConversion(new BigIntType(), JsonConversion::integer);
    static final JsonConversion DOUBLE =
            new JsonConversion(new DoubleType(), JsonConversion::float64);
    static final JsonConversion FLOAT =
            new JsonConversion(new FloatType(), JsonConversion::float32);
    static final JsonConversion STRING = ofText(JsonConversion::text);
    static final JsonConversion BYTES = ofBytes(JsonConversion::bytes);

    private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

    @Nullable Object read(@Nullable Object json) {
        return json == null ? null : conversion.apply(json);
    }

    static JsonConversion ofText(Function<Object, String> conversion) {
        return new JsonConversion(VarCharType.STRING_TYPE, json -> utf8(conversion.apply(json)));
    }

    static JsonConversion ofBytes(Function<Object, Object> conversion) {
        return new JsonConversion(new VarBinaryType(VarBinaryType.MAX_LENGTH), conversion);
    }

    static JsonConversion arrayOf(JsonConversion element) {
        return new JsonConversion(
                new ArrayType(element.type),
                json -> {
                    if (!(json instanceof List<?> elements)) {
                        throw BadEvent.expected("an array");
                    }
                    return new GenericArrayData(elements.stream().map(element::read).toArray());
                });
    }

    static long integer(Object json) {
        if (json instanceof Long number) {
            return number;
        }
        throw BadEvent.expected("an integer of 64 bits");
    }

    static long integer(Object json, int bits) {
        if (json instanceof Long number && number >> (bits - 1) == number >> 63) {
            return number;
        }
        throw BadEvent.expected("an integer of " + bits + " bits");
    }

    static String text(Object json) {
        if (json instanceof String text) {
            return text;
        }
        throw BadEvent.expected("a string");
    }

    static byte[] bytes(Object json) {
        try {
            return Base64.getDecoder().decode(text(json));
        } catch (IllegalArgumentException e) {
            throw BadEvent.expected("Base64");
        }
    }

    private static Object bool(Object json) {
        if (json instanceof Boolean) {
            return json;
        }
        throw BadEvent.expected("a boolean");
    }

    private static double float64(Object json) {
        double number = Double.parseDouble(floatText(json));
        if (Double.isInfinite(number) && !(json instanceof String)) {
            throw BadEvent.expected("a DOUBLE");
        }
        return number;
    }

    private static float float32(Object json) {
        float number = Float.parseFloat(floatText(json));
        if (Float.isInfinite(number) && !(json instanceof String)) {
            throw BadEvent.expected("a FLOAT");
        }
        return number;
    }

    /** JsonConverter writes NaN and the infinities as strings. */
    private static String floatText(Object json) {
        if (json instanceof JsonNumber number) {
            return number.text();
        }
        if (json instanceof Long || NOT_FINITE.contains(json)) {
            return json.toString();
        }
        throw BadEvent.expected("a number");
    }

    /** UTF-8 has no form for half of a surrogate pair, which would become a question mark. */
    private static StringData utf8(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))
                    && !Character.isSupplementaryCodePoint(text.codePointAt(i++))) {
                throw BadEvent.unstorable("text that is not valid Unicode");
            }
        }
        return StringData.fromBytes(text.getBytes(UTF_8));
    }
}
