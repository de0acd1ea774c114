package io.deltaj.flink.sync.debezium;

import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A record's key.
 *
 * @param fields none for a table without a key
 * @param name what tells its table's keys from those of others, if it has a schema
 */
record KafkaKey(
        Map<String, @Nullable Object> fields,
        @Nullable ConnectSchema schema,
        @Nullable String name) {
    /** What Debezium's topic router adds to the key. */
    private static final String ROUTER_FIELD = "__dbz__physicalTableIdentifier";

    static KafkaKey of(ConnectMessages.Message message) {
        Object payload = message.payload();
        Map<String, @Nullable Object> fields =
                payload == null ? new HashMap<>() : JsonTree.asObject(payload);
        if (fields == null) {
            throw new BadEvent(
                    "the event's key is not a JSON object, and so does not name its columns",
                    "Set key.converter to JsonConverter, and do not transform the key");
        }
        String routed = Objects.toString(fields.remove(ROUTER_FIELD), "");
        ConnectSchema schema = message.schema();
        return new KafkaKey(
                fields,
                schema,
                schema == null || schema.name().isEmpty() || fields.isEmpty()
                        ? null
                        : schema.name() + routed);
    }

    List<String> columns() {
        return List.copyOf(fields.keySet());
    }
}
