package io.deltaj.flink.table.catalog;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.StructField;

import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The partitions of a table, which are the distinct partition values of its live files. */
final class LivePartitions {
    private LivePartitions() {}

    /** Returns those that have the wanted values, in the order of their text. */
    static List<CatalogPartitionSpec> list(
            Snapshot snapshot, Map<String, String> wanted, ZoneId session) {
        Metadata table = TableZone.seenFrom(session, snapshot.getMetadata());
        if (table.partitionColumns().isEmpty()) {
            return List.of();
        }
        Set<Map<String, String>> stored = new HashSet<>();
        try (CloseableIterator<AddFile> files = snapshot.scan()) {
            files.forEachRemaining(file -> stored.add(file.partitionValues()));
        }
        return stored.stream()
                .map(values -> byColumn(table, values))
                .distinct()
                .filter(values -> matches(table, values, wanted, session))
                .sorted(Comparator.comparing(Object::toString))
                .map(CatalogPartitionSpec::new)
                .toList();
    }

    private static Map<String, @Nullable String> byColumn(
            Metadata table, Map<String, String> stored) {
        ColumnMapping mapping = ColumnMapping.of(table.configuration());
        Map<String, @Nullable String> values = new LinkedHashMap<>();
        for (String column : table.partitionColumns()) {
            StructField field = table.schema().find(column).orElseThrow();
            String text = PartitionValues.find(stored, mapping.physicalName(field));
            values.put(
                    field.name(),
                    canonical(field, PartitionValues.parse(text, field.type(), table)));
        }
        return values;
    }

    private static boolean matches(
            Metadata table,
            Map<String, @Nullable String> values,
            Map<String, String> wanted,
            ZoneId session) {
        for (Map.Entry<String, String> entry : wanted.entrySet()) {
            StructField field = table.schema().find(entry.getKey()).orElseThrow();
            Object value = PartitionValues.parse(entry.getValue(), field.type(), session);
            if (!Objects.equals(values.get(field.name()), canonical(field, value))) {
                return false;
            }
        }
        return true;
    }

    /** Writers spell one value in several ways, such as timestamps with and without a zone. */
    private static @Nullable String canonical(StructField field, @Nullable Object value) {
        return PartitionValues.format(value, field.type());
    }
}
