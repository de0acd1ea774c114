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
record FieldReader(LogicalType type, Function<Object, Object> conversion) {
    static final FieldReader BOOLEAN = new FieldReader(new BooleanType(), FieldReader::bool);
    static final FieldReader BIGINT = new FieldReader(new BigIntType(), FieldReader::integer);
    static final FieldReader DOUBLE = new FieldReader(new DoubleType(), FieldReader::float64);
    static final FieldReader FLOAT = new FieldReader(new FloatType(), FieldReader::float32);
    static final FieldReader STRING = ofText(FieldReader::text);
    static final FieldReader BYTES = ofBytes(FieldReader::bytes);

    private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

    @Nullable Object read(@Nullable Object json) {
        return json == null ? null : conversion.apply(json);
    }

    static FieldReader ofText(Function<Object, String> conversion) {
        return new FieldReader(VarCharType.STRING_TYPE, json -> utf8(conversion.apply(json)));
    }

    static FieldReader ofBytes(Function<Object, Object> conversion) {
        return new FieldReader(new VarBinaryType(VarBinaryType.MAX_LENGTH), conversion);
    }

    static FieldReader arrayOf(FieldReader element) {
        return new FieldReader(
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
