package io.deltaj.flink.table.system;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Iterators;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.partition.Partition;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.stats.FileStats;
import io.deltaj.storage.Location;

import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** {@code t$files} and {@code t$partitions}. A row count is null if a file has no statistics. */
final class FileRows {
    static final List<String> FILE_COLUMNS =
            List.of(
                    "file_path STRING",
                    "partition_values MAP<STRING, STRING>",
                    "size_bytes BIGINT",
                    "row_count BIGINT",
                    "deleted_rows BIGINT",
                    "modified_at TIMESTAMP_LTZ(3)",
                    "stats STRING");

    static final List<String> PARTITION_COLUMNS =
            List.of(
                    "partition_values MAP<STRING, STRING>",
                    "file_count BIGINT",
                    "size_bytes BIGINT",
                    "row_count BIGINT",
                    "deleted_rows BIGINT",
                    "modified_at TIMESTAMP_LTZ(3)");

    private record Totals(
            long files, long bytes, @Nullable Long rows, long deleted, long modified) {

        static Totals of(AddFile file) {
            OptionalLong rows = FileStats.liveRecords(file);
            DeletionVectorDescriptor vector = file.deletionVector();
            return new Totals(
                    1,
                    file.size(),
                    rows.isPresent() ? rows.getAsLong() : null,
                    vector == null ? 0 : vector.cardinality(),
                    file.modificationTime());
        }

        Totals plus(Totals other) {
            return new Totals(
                    files + other.files,
                    bytes + other.bytes,
                    rows == null || other.rows == null ? null : rows + other.rows,
                    deleted + other.deleted,
                    Math.max(modified, other.modified));
        }
    }

    private FileRows() {}

    static CloseableIterator<Row> files(TableRef table, SystemTableContent.Settings settings) {
        Snapshot snapshot = table.open().update();
        Metadata metadata = TableZone.seenFrom(settings.zone(), snapshot.getMetadata());
        Location root = table.location();
        return Iterators.map(
                snapshot.scan(),
                file -> {
                    Totals totals = Totals.of(file);
                    return Row.of(
                            root.resolveUri(file.path()).toString(),
                            partition(metadata, file),
                            totals.bytes,
                            totals.rows,
                            totals.deleted,
                            Instant.ofEpochMilli(totals.modified),
                            file.stats());
                });
    }

    static CloseableIterator<Row> partitions(TableRef table, SystemTableContent.Settings settings) {
        Snapshot snapshot = table.open().update();
        Metadata metadata = TableZone.seenFrom(settings.zone(), snapshot.getMetadata());
        Map<Map<String, String>, Totals> partitions = new HashMap<>();
        try (CloseableIterator<AddFile> files = snapshot.scan()) {
            files.forEachRemaining(
                    file ->
                            partitions.merge(
                                    partition(metadata, file), Totals.of(file), Totals::plus));
        }
        return Iterators.of(
                partitions.entrySet().stream()
                        .sorted(Comparator.comparing(partition -> partition.getKey().toString()))
                        .map(partition -> partitionRow(partition.getKey(), partition.getValue()))
                        .toList());
    }

    private static Row partitionRow(Map<String, String> values, Totals sum) {
        return Row.of(
                values,
                sum.files,
                sum.bytes,
                sum.rows,
                sum.deleted,
                Instant.ofEpochMilli(sum.modified));
    }

    private static Map<String, String> partition(Metadata metadata, AddFile file) {
        return Partition.ofFile(metadata, file.partitionValues()).values();
    }
}
