package io.deltaj.flink.sync.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.cdc.common.data.binary.BinaryStringData;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;

/**
 * Recognizes what the PostgreSQL source sends for a large value that an update left as it was. Its
 * version of Debezium has a placeholder for text and bytes.
 */
final class UnchangedValue {
    private static final byte[] BYTES = "__debezium_unavailable_value".getBytes(UTF_8);

    private UnchangedValue() {}

    static boolean matches(@Nullable Object value) {
        if (value instanceof BinaryStringData text) {
            return text.getSizeInBytes() == BYTES.length && Arrays.equals(text.toBytes(), BYTES);
        }
        return value instanceof byte[] bytes && Arrays.equals(bytes, BYTES);
    }
}
