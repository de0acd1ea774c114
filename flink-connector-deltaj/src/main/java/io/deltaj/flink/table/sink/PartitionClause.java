package io.deltaj.flink.table.sink;

import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.schema.PrimitiveType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.time.Instant;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Converts the values of a PARTITION clause to the text that the log stores. */
@Internal
public final class PartitionClause {
    private PartitionClause() {}

    static Map<String, String> inLogSpelling(SqlTable declared, Map<String, String> clause) {
        Map<String, String> values = new LinkedHashMap<>(clause);
        values.replaceAll(
                (name, text) -> isInstant(declared, name) ? inUtc(declared, name, text) : text);
        return values;
    }

    public static boolean isInstant(SqlTable declared, String name) {
        return declared.schema()
                .getColumn(name)
                .map(column -> column.getDataType().getLogicalType())
                .filter(type -> type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE))
                .isPresent();
    }

    /** Flink means the session's zone, and the log stores UTC. */
    private static String inUtc(SqlTable declared, String name, String text) {
        return parseInstant(declared, name, text)
                .map(instant -> PartitionValues.format(instant, PrimitiveType.TIMESTAMP))
                .orElse(text);
    }

    /** Parses the value of a TIMESTAMP_LTZ column in the session's zone. It is empty for a null. */
    public static Optional<Instant> parseInstant(SqlTable declared, String name, String text) {
        Object instant;
        try {
            instant = PartitionValues.parse(text, PrimitiveType.TIMESTAMP, declared.zone());
        } catch (IllegalArgumentException e) {
            throw malformed(declared, name, text);
        }
        // Text that means the same in another zone has an offset. Flink also casts the text for
        // each row, and would fail on the offset.
        if (instant != null
                && instant.equals(
                        PartitionValues.parse(text, PrimitiveType.TIMESTAMP, ZoneOffset.MAX))) {
            throw malformed(declared, name, text);
        }
        return Optional.ofNullable((Instant) instant);
    }

    private static IllegalArgumentException malformed(SqlTable declared, String name, String text) {
        return declared.options()
                .invalid("PARTITION gives `%s` the value '%s'", name, text)
                .remedy(
                        "Write it as '2025-01-31 08:30:00', in the session's zone and without an offset");
    }
}
