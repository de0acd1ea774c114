package io.deltaj.flink.table.sink;

import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.schema.PrimitiveType;

import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** Restates the values of a PARTITION clause as the log spells them. */
final class PartitionClause {
    private PartitionClause() {}

    static Map<String, String> inLogSpelling(SqlTable declared, Map<String, String> clause) {
        Map<String, String> values = new LinkedHashMap<>(clause);
        values.replaceAll(
                (name, text) -> isInstant(declared, name) ? inUtc(declared, name, text) : text);
        return values;
    }

    private static boolean isInstant(SqlTable declared, String name) {
        return declared.schema()
                .getColumn(name)
                .map(column -> column.getDataType().getLogicalType())
                .filter(type -> type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE))
                .isPresent();
    }

    /** Flink means the session's zone, and the log UTC. */
    private static String inUtc(SqlTable declared, String name, String text) {
        ZoneId zone =
                declared.utcColumns().contains(name)
                        ? ZoneOffset.UTC
                        : SqlTable.zone(declared.session());
        Object instant;
        try {
            instant = PartitionValues.parse(text, PrimitiveType.TIMESTAMP, zone);
        } catch (IllegalArgumentException e) {
            throw malformed(declared, name, text);
        }
        if (instant == null) {
            return text;
        }
        // Flink casts the text for each row too, and fails on an offset.
        if (instant.equals(PartitionValues.parse(text, PrimitiveType.TIMESTAMP, ZoneOffset.MAX))) {
            throw malformed(declared, name, text);
        }
        return Objects.requireNonNull(PartitionValues.format(instant, PrimitiveType.TIMESTAMP));
    }

    private static IllegalArgumentException malformed(SqlTable declared, String name, String text) {
        return declared.options()
                .invalid(
                        "PARTITION gives `%s` the value '%s'. Write it as '2025-01-31 08:30:00', in the session's zone and without an offset."
                                .formatted(name, text));
    }
}
