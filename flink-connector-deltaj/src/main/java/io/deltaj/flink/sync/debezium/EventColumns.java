package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;

/** The columns of a source table, which turn JSON objects into rows. */
interface EventColumns {
    int MAX_COUNT = 4096;

    /**
     * Returns a row to put.
     *
     * @param unchanged the columns whose values are placeholders
     */
    SyncEvent.RowChange put(
            SourceTable table, Map<String, @Nullable Object> values, List<String> unchanged);

    /** Returns a row with the key, and with those other values that can be read. */
    SyncEvent.RowChange delete(SourceTable table, Map<String, @Nullable Object> values);

    /**
     * Whether a value in {@code before} may be made up. If PostgreSQL logs only the old key,
     * Debezium and JsonConverter fill the other columns with defaults and zeros.
     */
    boolean mayBeFiller(String column, Object value);

    /** Whether a value is what Debezium gives a NOT NULL column for which it has none. */
    static boolean isZero(Object value) {
        if (value instanceof String text) {
            return text.isEmpty()
                    || text.equals("{}")
                    || text.equals("AA==")
                    || text.startsWith("1970-01-01");
        }
        return value.equals(0L)
                || value.equals(false)
                || value.equals(List.of())
                || value.equals(Map.of())
                || (value instanceof JsonNumber number && Double.parseDouble(number.text()) == 0);
    }

    static void checkCount(int columns) {
        if (columns > MAX_COUNT) {
            throw new BadEvent(
                    "the event has " + columns + " columns, and the limit is " + MAX_COUNT,
                    "Leave some out with Debezium's column.exclude.list");
        }
    }

    static String checkName(String column) {
        if (column.isBlank()) {
            throw new BadEvent("a column's name is blank", "Rename the column at the source");
        }
        return column;
    }

    static BadEvent keyNotInRow(String column) {
        return new BadEvent(
                "the Kafka key has the field " + BadEvent.quote(column) + ", which the row lacks",
                "Keep the key's columns in Debezium's column.include.list, and add no field to the key");
    }
}
