package io.deltaj.flink.sync.debezium;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceTable;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code source} of a change event: its table, and its place in the database's log. */
record SourceBlock(Map<?, ?> fields) {
    private static final Set<String> NAMES = Set.of("db", "schema", "table", "keyspace");
    private static final Pattern SEQUENCE = Pattern.compile("\\[\"?(\\w+)\"?,.*");

    @Nullable SourceTable table() {
        String table = JsonTree.textOf(fields, "table");
        String db = JsonTree.textOf(fields, "db");
        return table == null || table.isEmpty()
                ? null
                : new SourceTable(
                        db == null || db.isEmpty() ? JsonTree.textOf(fields, "keyspace") : db,
                        JsonTree.textOf(fields, "schema"),
                        table);
    }

    /** Whether the source is MySQL or MariaDB, whose events have whole rows. */
    boolean isBinlog() {
        return "mysql".equals(fields.get("connector")) || "mariadb".equals(fields.get("connector"));
    }

    /**
     * Returns the position of a change that was read from the log. Changes of concurrent
     * transactions are not sent in this order, but a truncate locks its table, so each change of
     * the table is on its proper side of it.
     */
    @Nullable SourcePosition position() {
        String snapshot = Objects.toString(fields.get("snapshot"), "false");
        if (!snapshot.equals("false") || !(fields.get("ts_ms") instanceof Long millis)) {
            return null;
        }
        long offset = offset();
        return offset > 0 && millis > 0 ? new SourcePosition(millis, offset) : null;
    }

    /** Returns the transaction of a change from PostgreSQL's log. */
    @Nullable Long postgresTransaction() {
        return "postgresql".equals(fields.get("connector"))
                        && fields.get("txId") instanceof Long id
                        && position() != null
                ? id
                : null;
    }

    /** Returns a change's place in the order in which it is sent, if the source tells that. */
    Redeliveries.@Nullable Sent sent(SourcePosition position, @Nullable Object sentAt) {
        if (isBinlog() && sentAt instanceof Long millis) {
            return new Redeliveries.Sent(0, position.offset(), position.millis(), millis);
        }
        Matcher sequence = SEQUENCE.matcher(Objects.toString(fields.get("sequence"), ""));
        return sentAt instanceof Long millis && sequence.matches()
                ? new Redeliveries.Sent(
                        number(sequence.group(1)), position.offset(), position.millis(), millis)
                : null;
    }

    /** Returns a number below 1 if the offset is unknown. */
    private long offset() {
        if (isBinlog()) {
            String file = Objects.toString(fields.get("file"), "");
            long number = number(file.substring(file.lastIndexOf('.') + 1));
            long place = number(fields.get("pos"));
            return number >>> 31 == 0 && place >>> 32 == 0 ? (number << 32) | place : -1;
        }
        return switch (Objects.toString(fields.get("connector"), "")) {
            case "postgresql" -> number(fields.get("lsn"));
            case "oracle" -> number(fields.get("scn"));
            default -> -1;
        };
    }

    private static long number(@Nullable Object json) {
        try {
            return json instanceof Long number ? number : Long.parseLong(String.valueOf(json));
        } catch (NumberFormatException unknown) {
            return -1;
        }
    }

    /** Finds the table of a value that cannot be read as a whole, if it gets that far. */
    static @Nullable SourceTable tableIn(byte[] value) {
        try (JsonParser json =
                JsonTree.parser(value, ConnectMessages.startOfJson(value), value.length)) {
            json.nextToken();
            for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                boolean object = json.nextToken() == JsonToken.START_OBJECT;
                if (object && name.equals("source")) {
                    return new SourceBlock(names(json)).table();
                } else if (!object || !name.equals("payload")) {
                    json.skipChildren();
                }
            }
            return null;
        } catch (IOException damagedBeforeTheSource) {
            return null;
        }
    }

    private static Map<String, String> names(JsonParser json) throws IOException {
        Map<String, String> names = new HashMap<>();
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            if (json.nextToken() == JsonToken.VALUE_STRING && NAMES.contains(name)) {
                names.put(name, json.getText());
            }
            json.skipChildren();
        }
        return names;
    }
}
