package io.deltaj.log.checkpoint;

import static io.deltaj.log.checkpoint.CheckpointSchema.field;
import static io.deltaj.parquet.FieldType.Simple.BOOLEAN;
import static io.deltaj.parquet.FieldType.Simple.INT64;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.schema.IntervalType;
import io.deltaj.log.schema.IntervalValues;
import io.deltaj.log.schema.ParquetSchemas;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.log.stats.FileStats;
import io.deltaj.log.stats.StatsColumn;
import io.deltaj.log.stats.StatsSchema;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;

import org.jspecify.annotations.Nullable;

import java.time.Period;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Builds the {@code stats_parsed} and {@code partitionValues_parsed} fields of a checkpoint's add
 * column.
 */
final class TypedColumns {
    private static final String MIN = "minValues";
    private static final String MAX = "maxValues";
    private static final String NULLS = "nullCount";

    private final Metadata metadata;
    private final List<StatsColumn> statsColumns;
    private final TableColumns columns;

    TypedColumns(Metadata metadata) {
        this.metadata = metadata;
        Map<String, String> properties = new HashMap<>(metadata.configuration());
        if (!TableProperty.CHECKPOINT_STATS_AS_JSON.get(metadata)) {
            // Without JSON statistics the struct is the only copy, and files may have statistics
            // for columns that are no longer indexed. So include every column.
            properties.remove(TableProperty.STATS_COLUMNS.key());
            properties.put(TableProperty.NUM_INDEXED_COLUMNS.key(), "-1");
        }
        statsColumns = StatsSchema.of(metadata.withConfiguration(properties)).columns();
        columns = metadata.columns();
    }

    /** Returns the add column with the typed fields appended. */
    Field extend(Field add) {
        Map<String, Object> stats = new LinkedHashMap<>();
        stats.put("numRecords", INT64);
        for (StatsColumn column : statsColumns) {
            if (column.hasBounds()) {
                put(stats, MIN, column.path(), ParquetSchemas.type(column.field().type()));
                put(stats, MAX, column.path(), ParquetSchemas.type(column.field().type()));
            }
            put(stats, NULLS, column.path(), INT64);
        }
        stats.put("tightBounds", BOOLEAN);
        Field extended =
                CheckpointSchema.extend(add, field(CheckpointSchema.PARSED_STATS, typeOf(stats)));
        if (!columns.isPartitioned()) {
            return extended;
        }
        List<Field> partition = new ArrayList<>();
        for (StructField column : columns.partitions().fields()) {
            partition.add(field(columns.physicalName(column), ParquetSchemas.type(column.type())));
        }
        return CheckpointSchema.extend(
                extended,
                field(CheckpointSchema.PARSED_PARTITION, new FieldType.Struct(partition)));
    }

    private static FieldType typeOf(Object tree) {
        if (!(tree instanceof Map<?, ?> struct)) {
            return (FieldType) tree;
        }
        List<Field> fields = new ArrayList<>();
        struct.forEach((name, child) -> fields.add(field((String) name, typeOf(child))));
        return new FieldType.Struct(fields);
    }

    /** Adds the typed fields to an add's plain form. */
    void addTo(Map<String, Object> fields, AddFile file) {
        Map<String, Object> partition = new HashMap<>();
        for (StructField column : columns.partitions().fields()) {
            Object value = PartitionValues.read(metadata, column, file.partitionValues());
            partition.put(
                    columns.physicalName(column),
                    value != null && column.type() instanceof IntervalType ? stored(value) : value);
        }
        fields.put(CheckpointSchema.PARSED_PARTITION, partition);
        if (file.stats() == null) {
            return;
        }
        FileStats parsed = FileStats.parse(file.stats(), statsColumns);
        Map<String, Object> stats = new HashMap<>();
        stats.put("numRecords", parsed.rowCount() < 0 ? null : parsed.rowCount());
        stats.put("tightBounds", parsed.tightBounds());
        parsed.columns()
                .forEach(
                        (path, column) -> {
                            put(stats, MIN, path, column.min());
                            put(stats, MAX, path, column.max());
                            put(
                                    stats,
                                    NULLS,
                                    path,
                                    column.nullCount() < 0 ? null : column.nullCount());
                        });
        fields.put(CheckpointSchema.PARSED_STATS, stats);
    }

    /** Parquet stores an interval as a plain number. */
    private static Object stored(Object interval) {
        long count = IntervalValues.toStored(interval);
        return interval instanceof Period ? (Object) (int) count : (Object) count;
    }

    @SuppressWarnings("unchecked")
    private static void put(
            Map<String, Object> tree, String name, List<String> below, @Nullable Object leaf) {
        if (leaf != null && below.isEmpty()) {
            tree.put(name, leaf);
        } else if (leaf != null) {
            Object child = tree.computeIfAbsent(name, key -> new LinkedHashMap<>());
            put((Map<String, Object>) child, below.get(0), below.subList(1, below.size()), leaf);
        }
    }
}
