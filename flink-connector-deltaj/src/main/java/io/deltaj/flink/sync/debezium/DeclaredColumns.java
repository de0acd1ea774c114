package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;

/** The columns that a message's schema declares. */
final class DeclaredColumns implements EventColumns {
    /** A time of day, or an interval in microseconds or ISO 8601. */
    private static final Pattern NO_TIME = Pattern.compile("0|00:00:00Z?|P[0.YMDTHS]+");

    /** Debezium takes these for text. USER is left out, as it is more often the name of a role. */
    private static final Pattern KEYWORD =
            Pattern.compile(
                    "\\(?(CURRENT_(USER|ROLE|SCHEMA|CATALOG)|(SESSION|SYSTEM)_USER)(\\)::.+)?");

    private static final String NIL_UUID = new UUID(0, 0).toString();

    private final String[] names;
    private final JsonConversion[] readers;
    private final Map<String, @Nullable Object> defaults = new HashMap<>();
    private final SourceSchema schema;

    /** Takes the source of a row, or null for the fields of a key alone. */
    DeclaredColumns(Map<String, Map<?, ?>> fields, List<String> key, @Nullable SourceBlock source) {
        for (String column : key) {
            if (!fields.containsKey(column)) {
                throw EventColumns.keyNotInRow(column);
            }
        }
        names = fields.keySet().toArray(String[]::new);
        readers = new JsonConversion[names.length];
        LogicalType[] types = new LogicalType[names.length];
        GenericRowData fill = new GenericRowData(names.length);
        boolean fills = false;
        int i = 0;
        for (Map<?, ?> field : fields.values()) {
            try {
                readers[i] = ConnectTypes.readerOf(field);
            } catch (BadEvent e) {
                throw e.inColumn(names[i]);
            }
            types[i] = readers[i].type();
            defaults.put(names[i], field.get("default"));
            Object value = key.contains(names[i]) ? null : readOrNull(i, field.get("default"));
            if (value != null && source != null && !mayStandForFunction(field, value, source)) {
                fill.setField(i, value);
                fills = true;
            }
            i++;
        }
        SourceSchema plain = SourceSchema.of(RowType.of(types, names), key);
        SourceSchema filling = fills ? plain.withDefaults(fill) : plain;
        List<String> required =
                fields.keySet().stream()
                        .filter(
                                name ->
                                        Boolean.FALSE.equals(
                                                Objects.requireNonNull(fields.get(name))
                                                        .get("optional")))
                        .toList();
        schema = source == null ? plain : filling.hidingRenames().requiring(required);
    }

    /**
     * Whether a default may be the one that Debezium declares for a function such as now() or
     * nextval(). For MySQL it declares none but the current time. Other functions give false, 0, ''
     * or '{}', which far more often are what they seem.
     */
    private static boolean mayStandForFunction(Map<?, ?> field, Object value, SourceBlock source) {
        if (value instanceof TimestampData timestamp) {
            // The start of 1970 in the connector's zone.
            long millis = timestamp.getMillisecond();
            return Math.abs(millis) <= Duration.ofHours(14).toMillis()
                    && millis % Duration.ofMinutes(15).toMillis() == 0;
        }
        String type = ConnectTypes.nameOf(field);
        if (type.endsWith("Date") && value.equals(0)) {
            return true;
        }
        if (source.isBinlog()) {
            return false;
        }
        String text = value.toString();
        if (type.endsWith("Time") || type.endsWith("Duration") || type.endsWith("Interval")) {
            return NO_TIME.matcher(text).matches();
        }
        return (type.endsWith("Uuid") && text.equals(NIL_UUID))
                || ConnectTypes.sourceTypeOf(field).matches("(SMALL|BIG)?SERIAL|.* IDENTITY")
                || KEYWORD.matcher(text).matches();
    }

    List<String> key() {
        return schema.key();
    }

    @Override
    public SyncEvent.RowChange put(
            SourceTable table, Map<String, @Nullable Object> values, List<String> unchanged) {
        GenericRowData row = new GenericRowData(names.length);
        int found = 0;
        for (int i = 0; i < names.length; i++) {
            Object json = values.get(names[i]);
            if (json != null || values.containsKey(names[i])) {
                found++;
            }
            if (!unchanged.contains(names[i])) {
                row.setField(i, read(i, json));
            }
        }
        if (found < values.size()) {
            throw BadEvent.malformed("the row has a column that the event's schema lacks");
        }
        return SyncEvent.row(table, schema, row);
    }

    @Override
    public SyncEvent.RowChange delete(SourceTable table, Map<String, @Nullable Object> values) {
        GenericRowData row = new GenericRowData(RowKind.DELETE, names.length);
        for (int i = 0; i < names.length; i++) {
            Object json = values.get(names[i]);
            row.setField(i, key().contains(names[i]) ? read(i, json) : readOrNull(i, json));
        }
        return SyncEvent.row(table, schema, row);
    }

    @Override
    public boolean mayBeFiller(String column, Object value) {
        return EventColumns.isZero(value) || value.equals(defaults.get(column));
    }

    private @Nullable Object read(int column, @Nullable Object json) {
        try {
            return readers[column].read(json);
        } catch (BadEvent e) {
            throw e.inColumn(names[column]);
        }
    }

    private @Nullable Object readOrNull(int column, @Nullable Object json) {
        try {
            return readers[column].read(json);
        } catch (BadEvent notNeeded) {
            return null;
        }
    }
}
