package io.deltaj.flink.table.catalog;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.partition.Partition;
import io.deltaj.log.partition.TableZone;

import org.apache.flink.table.catalog.CatalogPartitionSpec;

import java.time.ZoneId;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The partitions of a table, which are the distinct partition values of its live files. */
final class LivePartitions {
    private LivePartitions() {}

    /** Returns the partitions that have the wanted values, ordered by their text. */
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
        Partition spec = Partition.ofSpec(table, wanted, session);
        return stored.stream()
                .filter(values -> spec.contains(table, values))
                .map(values -> Partition.ofFile(table, values).values())
                .distinct()
                .sorted(Comparator.comparing(Object::toString))
                .map(CatalogPartitionSpec::new)
                .toList();
    }
}
