package io.deltaj.flink.sync.debezium;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Splits JsonConverter's messages into schema and payload. The schema is most of a message and
 * nearly always a repeat, so a known one is recognized by its bytes and not parsed again.
 */
final class ConnectMessages {
    private static final String START = "{\"schema\":{";
    private static final byte[] START_BYTES = START.getBytes(UTF_8);
    private static final String MIDDLE = "},\"payload\":";
    private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(UTF_8);
    private static final int MAX_SCHEMA_BYTES = 4 << 20;
    private static final int CACHED_BYTES = 32 << 20;

    /** What an entry costs besides its text. */
    private static final int ENTRY_BYTES = 1024;

    /** A schema ends with its name, which has the table's. */
    private static final int NAME_BYTES = 200;

    /** A message's schema, if it has one, and its payload, which is null for a tombstone. */
    record Message(@Nullable ConnectSchema schema, @Nullable Object payload) {}

    private record Lookup(int length, String end) {
        static Lookup of(byte[] bytes, int from, int to) {
            int length = Math.min(NAME_BYTES, to - from);
            return new Lookup(to - from, new String(bytes, to - length, length, ISO_8859_1));
        }
    }

    private final Map<Lookup, ConnectSchema> schemas = new LinkedHashMap<>(16, 0.75f, true);
    private long cachedBytes;

    Message read(byte @Nullable [] bytes) {
        if (bytes == null || bytes.length == 0) {
            return new Message(null, null);
        }
        if (bytes.length > JsonTree.MAX_BYTES) {
            throw new BadEvent(
                    "has more than " + (JsonTree.MAX_BYTES >> 20) + " MB",
                    "Leave its largest column out with Debezium's column.exclude.list");
        }
        if (bytes[0] == 0) {
            throw BadEvent.malformed(
                    "starts with a zero byte, as a schema registry's formats such as Avro do");
        }
        Message known = withKnownSchema(bytes);
        return known != null ? known : inAnyLayout(bytes);
    }

    private @Nullable Message withKnownSchema(byte[] bytes) {
        if (!startsWith(bytes, START_BYTES) || bytes[bytes.length - 1] != '}') {
            return null;
        }
        // The search only guesses where the schema ends. Equal bytes prove it.
        int searched = Math.min(bytes.length, MAX_SCHEMA_BYTES);
        int middle = new String(bytes, 0, searched, ISO_8859_1).indexOf(MIDDLE);
        ConnectSchema schema = middle < 0 ? null : find(bytes, START.length() - 1, middle + 1);
        if (schema == null) {
            return null;
        }
        try {
            Object payload = JsonTree.read(bytes, middle + MIDDLE.length(), bytes.length - 1);
            return payload == null ? null : new Message(schema, payload);
        } catch (BadEvent explainedByTheFullRead) {
            return null;
        }
    }

    private Message inAnyLayout(byte[] bytes) {
        int start = startOfJson(bytes);
        Object whole = JsonTree.read(bytes, start, bytes.length);
        if (!(whole instanceof Map<?, ?> fields)
                || fields.size() != 2
                || !fields.containsKey("schema")
                || !fields.containsKey("payload")) {
            return new Message(null, whole);
        }
        Object schema = fields.get("schema");
        if (schema == null) {
            return new Message(null, fields.get("payload"));
        }
        // A key without a schema may have columns with these two names.
        return schema instanceof Map<?, ?>
                ? new Message(schemaIn(bytes, start), fields.get("payload"))
                : new Message(null, whole);
    }

    private ConnectSchema schemaIn(byte[] bytes, int start) {
        try (JsonParser json = JsonTree.parser(bytes, start, bytes.length)) {
            json.nextToken();
            if (!"schema".equals(json.nextFieldName())) {
                json.nextToken();
                json.skipChildren();
                json.nextToken();
            }
            json.nextToken();
            int from = start + (int) json.currentTokenLocation().getByteOffset();
            json.skipChildren();
            int to = start + (int) json.currentTokenLocation().getByteOffset() + 1;
            ConnectSchema known = find(bytes, from, to);
            return known != null ? known : remember(bytes, from, to);
        } catch (IOException e) {
            throw JsonTree.notJson(e, start);
        }
    }

    private @Nullable ConnectSchema find(byte[] bytes, int from, int to) {
        ConnectSchema schema = schemas.get(Lookup.of(bytes, from, to));
        return schema != null && schema.isWrittenAs(bytes, from, to) ? schema : null;
    }

    private ConnectSchema remember(byte[] bytes, int from, int to) {
        ConnectSchema schema = new ConnectSchema(Arrays.copyOfRange(bytes, from, to));
        if (schemas.put(Lookup.of(bytes, from, to), schema) == null) {
            cachedBytes += to - from + ENTRY_BYTES;
        }
        Iterator<Lookup> eldest = schemas.keySet().iterator();
        while (cachedBytes > CACHED_BYTES) {
            cachedBytes -= eldest.next().length() + ENTRY_BYTES;
            eldest.remove();
        }
        return schema;
    }

    static int startOfJson(byte[] bytes) {
        return startsWith(bytes, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
    }

    private static boolean startsWith(byte[] bytes, byte[] start) {
        return bytes.length >= start.length
                && Arrays.equals(bytes, 0, start.length, start, 0, start.length);
    }
}
