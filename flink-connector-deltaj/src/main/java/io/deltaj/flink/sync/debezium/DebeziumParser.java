package io.deltaj.flink.sync.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Turns one Kafka record into events. One thread uses it, and it holds nothing but caches. */
final class DebeziumParser {
    /** What Debezium's topic router adds to the key. The events name their table anyway. */
    private static final String ROUTER_FIELD = "__dbz__physicalTableIdentifier";

    private static final int CACHED_COLUMNS = 200_000;

    /** What a table costs besides its columns, counted in columns. */
    private static final int TABLE_WEIGHT = 10;

    private final Placeholder placeholder;
    private final ConnectMessages messages = new ConnectMessages();
    private final Map<SourceTable, InferredColumns> inferred = new HashMap<>();
    private int eventsSinceCount;

    DebeziumParser(Placeholder placeholder) {
        this.placeholder = placeholder;
    }

    /**
     * Returns all of a record's events, or one that is unreadable. That one names its table
     * wherever possible, so that the sink drops it if the table is not selected.
     */
    List<SyncEvent> parse(byte @Nullable [] key, byte @Nullable [] value) {
        try {
            return events(key, read("the event", value));
        } catch (BadEvent bad) {
            SourceTable table = value == null ? null : SourceBlock.tableIn(value);
            Map<String, String> input = new LinkedHashMap<>();
            keep("key", key, input);
            keep("value", value, input);
            return List.of(new SyncEvent.Unreadable(table, input, bad.problem(), bad.remedy()));
        }
    }

    private List<SyncEvent> events(byte @Nullable [] keyBytes, ConnectMessages.Message message) {
        if (message.payload() == null) {
            // A tombstone follows the delete that it repeats.
            return List.of();
        }
        if (!(message.payload() instanceof Map<?, ?> event)) {
            throw BadEvent.malformed("the event is not a JSON object");
        }
        if (!(event.get("op") instanceof String op)
                || !(event.get("source") instanceof Map<?, ?> block)) {
            requireNotice(event);
            return List.of();
        }
        if (op.equals("m")) {
            return List.of();
        }
        SourceBlock source = new SourceBlock(block);
        SourceTable table = source.table();
        if (table == null) {
            throw new BadEvent(
                    "the event's `source` names no table",
                    "Read the topics of one of Debezium's connectors for relational databases");
        }
        if (op.equals("t")) {
            return List.of(new SyncEvent.TruncateTable(table, source.position()));
        }
        Map<String, @Nullable Object> key = key(keyBytes);
        List<String> keyColumns = List.copyOf(key.keySet());
        ConnectSchema schema = message.schema();
        EventColumns columns =
                schema == null ? inferred(table, keyColumns) : schema.columns(keyColumns);
        Map<String, @Nullable Object> before = JsonTree.asObject(event.get("before"));
        RowEvent change =
                new RowEvent(
                        table,
                        source,
                        columns,
                        placeholder,
                        key,
                        before == null ? new HashMap<>() : before);
        return switch (op) {
            case "r" -> change.read(after(event));
            case "c" -> change.create(after(event));
            case "u" -> change.update(after(event));
            case "d" -> change.delete();
            default ->
                    throw BadEvent.malformed("the event has the unknown op " + BadEvent.quote(op));
        };
    }

    /** Lets heartbeats, transaction markers, schema changes and notifications pass. */
    private static void requireNotice(Map<?, ?> event) {
        Set<?> fields = event.keySet();
        boolean notice =
                fields.equals(Set.of("ts_ms"))
                        || fields.containsAll(
                                Set.of("status", "id", "event_count", "data_collections"))
                        || (fields.containsAll(Set.of("source", "databaseName"))
                                && (fields.contains("ddl") || fields.contains("tableChanges")))
                        || fields.containsAll(
                                Set.of("id", "type", "aggregate_type", "additional_data"));
        if (!notice) {
            throw new BadEvent(
                    "the event lacks Debezium's `op` or `source`, as after the transformation ExtractNewRecordState",
                    "Remove that transformation from the connector, and read only its topics");
        }
    }

    private static Map<String, @Nullable Object> after(Map<?, ?> event) {
        Map<String, @Nullable Object> after = JsonTree.asObject(event.get("after"));
        if (after == null || after.isEmpty()) {
            throw BadEvent.malformed("the event has no row in `after`");
        }
        return after;
    }

    private Map<String, @Nullable Object> key(byte @Nullable [] bytes) {
        Object payload = read("the event's key", bytes).payload();
        Map<String, @Nullable Object> key =
                payload == null ? new HashMap<>() : JsonTree.asObject(payload);
        if (key == null) {
            throw new BadEvent(
                    "the event's key is not a JSON object, and so does not name its columns",
                    "Set key.converter to JsonConverter, and do not transform the key");
        }
        key.remove(ROUTER_FIELD);
        return key;
    }

    private ConnectMessages.Message read(String subject, byte @Nullable [] bytes) {
        try {
            return messages.read(bytes);
        } catch (BadEvent e) {
            throw e.about(subject);
        }
    }

    private InferredColumns inferred(SourceTable table, List<String> key) {
        // The more tables there are, the rarer the count, so that it costs an event two steps.
        if (++eventsSinceCount > inferred.size() / 2) {
            eventsSinceCount = 0;
            int columns = 0;
            for (InferredColumns known : inferred.values()) {
                columns += known.count() + TABLE_WEIGHT;
            }
            if (columns > CACHED_COLUMNS) {
                inferred.clear();
            }
        }
        InferredColumns columns = inferred.get(table);
        if (columns == null || !columns.key().equals(key)) {
            columns = new InferredColumns(key);
            inferred.put(table, columns);
        }
        return columns;
    }

    /** Keeps a part of a record so that it can be sent again. */
    private static void keep(String part, byte @Nullable [] bytes, Map<String, String> input) {
        if (bytes == null) {
            return;
        }
        try {
            input.put(part, UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
        } catch (CharacterCodingException notText) {
            input.put(part + "_base64", Base64.getEncoder().encodeToString(bytes));
        }
    }
}
