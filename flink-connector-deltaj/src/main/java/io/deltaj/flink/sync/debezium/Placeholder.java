package io.deltaj.flink.sync.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;

/** Recognizes what Debezium sends for a large value that an update left as it was. */
final class Placeholder {
    static final String DEFAULT = "__debezium_unavailable_value";

    private static final String HEX = "hex:";

    private final List<String> texts;
    private final List<Object> containers;

    /** Takes Debezium's {@code unavailable.value.placeholder}. */
    Placeholder(String setting) {
        byte[] bytes = bytesOf(setting);
        String text = new String(bytes, UTF_8);
        String base64 = Base64.getEncoder().encodeToString(bytes);
        Map<String, String> hstore = Map.of(text, text);
        texts = List.of(text, base64, JsonTree.write(hstore));
        containers =
                List.of(
                        List.of(text),
                        List.of(base64),
                        List.of(UUID.nameUUIDFromBytes(bytes).toString()),
                        IntStream.range(0, bytes.length).mapToObj(i -> (long) bytes[i]).toList(),
                        hstore);
    }

    static byte[] bytesOf(String setting) {
        String digits = setting.startsWith(HEX) ? setting.substring(HEX.length()) : null;
        if (setting.isEmpty() || (digits != null && !digits.matches("(?:\\p{XDigit}{2})++"))) {
            throw new IllegalArgumentException(
                    "The placeholder '%s' is neither text nor 'hex:' with pairs of hexadecimal digits. Give the value of Debezium's unavailable.value.placeholder."
                            .formatted(setting));
        }
        return digits == null ? setting.getBytes(UTF_8) : HexFormat.of().parseHex(digits);
    }

    boolean matches(@Nullable Object json) {
        if (json instanceof String) {
            return texts.contains(json);
        }
        return (json instanceof List<?> || json instanceof Map<?, ?>) && containers.contains(json);
    }
}
