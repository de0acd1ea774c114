package io.deltaj.flink.table.compat;

import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.sink.DeltaTableSink;
import io.deltaj.flink.table.sink.PartitionClause;

import org.apache.flink.table.connector.sink.abilities.SupportsDeletePushDown;

import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/**
 * Writes a table that delta-flink 3.3 partitions by a TIMESTAMP column. Such partition values are
 * in UTC, so the sink runs in a UTC session. In a PARTITION clause, a column that is declared as
 * TIMESTAMP_LTZ still means the user's zone.
 */
final class UtcPartitionSink extends DeltaTableSink implements SupportsDeletePushDown {
    private static final DateTimeFormatter UTC_TEXT =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT)
                    .withZone(ZoneOffset.UTC);

    private final SqlTable inUtc;
    private final SqlTable asDeclared;

    UtcPartitionSink(SqlTable inUtc, SqlTable asDeclared) {
        super(inUtc);
        this.inUtc = inUtc;
        this.asDeclared = asDeclared;
    }

    @Override
    public void applyStaticPartition(Map<String, String> clause) {
        Map<String, String> values = new LinkedHashMap<>(clause);
        values.replaceAll(this::toUtc);
        super.applyStaticPartition(values);
    }

    private String toUtc(String column, String text) {
        return PartitionClause.isInstant(asDeclared, column)
                ? PartitionClause.parseInstant(asDeclared, column, text)
                        .map(UTC_TEXT::format)
                        .orElse(text)
                : text;
    }

    @Override
    protected DeltaTableSink newSink() {
        return new UtcPartitionSink(inUtc, asDeclared);
    }
}
