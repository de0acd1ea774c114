package io.deltaj.flink.data.type;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.JsonFields;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.TimestampType;

import java.util.HashMap;
import java.util.Map;

/** The precisions that a table's timestamp columns were declared with. Delta's own is always 6. */
@Internal
public final class StoredPrecisions {
    public static final String PROPERTY = "deltaj.precisions";

    private final Map<String, Integer> byColumn;

    private StoredPrecisions(Map<String, Integer> byColumn) {
        this.byColumn = byColumn;
    }

    public static StoredPrecisions of(String table, Metadata metadata) {
        return new StoredPrecisions(
                StoredProperty.read(table, metadata, PROPERTY, json -> parse(json, metadata))
                        .orElse(Map.of()));
    }

    /** Returns a column's type with its declared precision, if it has one. */
    public LogicalType apply(String column, LogicalType type) {
        Integer precision = byColumn.get(column);
        if (precision == null) {
            return type;
        }
        return switch (type.getTypeRoot()) {
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    new LocalZonedTimestampType(type.isNullable(), precision);
            case TIMESTAMP_WITHOUT_TIME_ZONE -> new TimestampType(type.isNullable(), precision);
            default -> type;
        };
    }

    private static Map<String, Integer> parse(JsonFields json, Metadata metadata) {
        Map<String, Integer> precisions = new HashMap<>();
        for (JsonFields column : json.objects("columns")) {
            int precision = column.smallNumber("precision");
            if (precision < 0 || precision > 6) {
                throw new IllegalArgumentException("a precision is not between 0 and 6");
            }
            ColumnReference.fromJson(column)
                    .findAlike(metadata)
                    .ifPresent(target -> precisions.put(target.field().name(), precision));
        }
        return precisions;
    }
}
