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
import java.util.Objects;
import java.util.Set;

/** Turns one Kafka record into events. One thread uses it. */
final class DebeziumParser {
    private static final int CACHED_COLUMNS = 200_000;

    /** What a table costs besides its columns, counted in columns. */
    private static final int TABLE_WEIGHT = 10;

    private final Placeholder placeholder;
    private final ConnectMessages messages = new ConnectMessages();
    private final Map<SourceTable, InferredColumns> inferred = new HashMap<>();
    private final Tombstones tombstones;
    private final RepeatFilter repeats;
    private final DeferredKeys deferred = new DeferredKeys();
    private int eventsSinceCount;

    DebeziumParser(Placeholder placeholder, ParserState state) {
        this.tombstones = state.tombstones();
        this.repeats = new RepeatFilter(state.redeliveries());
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
            return tombstone(keyBytes);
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
        KafkaKey key = KafkaKey.of(read("the event's key", keyBytes));
        List<String> keyColumns = key.columns();
        ConnectSchema schema = message.schema();
        EventColumns columns =
                schema == null ? inferred(table, keyColumns) : schema.columns(keyColumns, source);
        Map<String, @Nullable Object> before = JsonTree.asObject(event.get("before"));
        RowEvent change =
                new RowEvent(
                        table,
                        source,
                        columns,
                        placeholder,
                        key.fields(),
                        before == null ? new HashMap<>() : before);
        List<SyncEvent> events =
                switch (op) {
                    case "r" -> change.read(after(event));
                    case "c" -> change.create(after(event));
                    case "u" -> change.update(after(event));
                    case "d" -> change.delete();
                    default ->
                            throw BadEvent.malformed(
                                    "the event has the unknown op " + BadEvent.quote(op));
                };
        if (key.name() != null) {
            tombstones.follow(
                    key.name(),
                    key.fields(),
                    new Tombstones.Owner(table, schema != null),
                    op.equals("d"));
        }
        boolean replaced =
                deferred.deletesReplacedRow(change, op.equals("d") ? null : after(event));
        return repeats.filter(change, event, replaced ? List.of() : events);
    }

    /** Returns the delete that a tombstone stands for, unless that has come before it. */
    private List<SyncEvent> tombstone(byte @Nullable [] keyBytes) {
        KafkaKey key;
        try {
            key = KafkaKey.of(messages.read(keyBytes));
        } catch (BadEvent notTheKeyOfAnyRow) {
            return List.of();
        }
        Tombstones.Owner owner =
                key.name() == null ? null : tombstones.ownerOfLostDelete(key.name(), key.fields());
        if (owner == null) {
            return List.of();
        }
        SourceTable table = owner.table();
        if (table == null) {
            throw new BadEvent(
                    "a tombstone has come without its delete, and its key is that of several tables",
                    "Raise the topic's min.compaction.lag.ms, or set key.enforce.uniqueness on Debezium's topic router");
        }
        EventColumns columns =
                owner.declared()
                        ? Objects.requireNonNull(key.schema()).keyColumns(key.columns())
                        : inferred(table, key.columns());
        repeats.forget(table, key.fields());
        return List.of(columns.delete(table, key.fields()));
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
