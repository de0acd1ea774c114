package io.deltaj.log.schema;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A table's schema, resolved against its column mapping mode and its partitioning. Get it from
 * {@code Metadata.columns()}, which builds it once.
 *
 * <p>A logical name is the one that users see, and matches in any letter case. A physical name is
 * the one in data files, statistics and partition values.
 */
@Internal
public final class TableColumns {
    private final StructType schema;
    private final ColumnMapping mapping;
    private final List<String> partitionNames;
    private final Set<String> partitionNameSet = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, StructField> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final List<String> partitionKeys;
    private volatile @Nullable StructType partitions;
    private volatile @Nullable StructType physicalSchema;

    /** Accepts partition columns that the schema lacks, since validation itself uses this class. */
    public TableColumns(
            StructType schema, List<String> partitionNames, Map<String, String> properties) {
        this.schema = schema;
        this.mapping =
                ColumnMapping.parse(properties.getOrDefault(ColumnMapping.MODE_PROPERTY, "none"));
        this.partitionNames = partitionNames;
        partitionNameSet.addAll(partitionNames);
        schema.fields().forEach(column -> byName.putIfAbsent(column.name(), column));
        this.partitionKeys =
                partitionNames.stream()
                        .map(name -> find(name).map(mapping::physicalName).orElse(name))
                        .toList();
    }

    public ColumnMapping mapping() {
        return mapping;
    }

    /** Returns whether column mapping is on, by name or by id. */
    public boolean isMapped() {
        return mapping != ColumnMapping.NONE;
    }

    /** Returns all columns under their logical names. */
    public StructType schema() {
        return schema;
    }

    /** Returns all columns and nested fields under their physical names, in the same order. */
    public StructType physicalSchema() {
        StructType result = physicalSchema;
        if (result == null) {
            result = mapping.physical(schema);
            physicalSchema = result;
        }
        return result;
    }

    public Optional<StructField> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** Returns a column that is known to exist. */
    public StructField get(String name) {
        StructField column = byName.get(name);
        if (column == null) {
            throw new NoSuchElementException("The table's schema has no column `" + name + "`.");
        }
        return column;
    }

    /** Returns the physical name of a column or nested field of this table. */
    public String physicalName(StructField field) {
        return mapping.physicalName(field);
    }

    /** Translates the logical path of a column or nested field that is known to exist. */
    public List<String> physicalPath(List<String> path) {
        List<String> physical = new ArrayList<>();
        StructField field = get(path.get(0));
        physical.add(physicalName(field));
        for (String name : path.subList(1, path.size())) {
            field = nestedFields(field).find(name).orElseThrow();
            physical.add(physicalName(field));
        }
        return List.copyOf(physical);
    }

    /** Translates a physical path, or returns empty if the table has no such field. */
    public Optional<List<String>> logicalPath(List<String> physicalPath) {
        List<String> path = new ArrayList<>();
        StructType struct = schema;
        for (String name : physicalPath) {
            Optional<StructField> field =
                    struct.fields().stream()
                            .filter(candidate -> physicalName(candidate).equalsIgnoreCase(name))
                            .findFirst();
            if (field.isEmpty()) {
                return Optional.empty();
            }
            path.add(field.get().name());
            struct = nestedFields(field.get());
        }
        return Optional.of(List.copyOf(path));
    }

    private static StructType nestedFields(StructField field) {
        return field.type() instanceof StructType nested ? nested : StructType.of();
    }

    public boolean isPartitioned() {
        return !partitionNames.isEmpty();
    }

    /** Returns whether the table is partitioned by the column with this logical name. */
    public boolean isPartition(String name) {
        return partitionNameSet.contains(name);
    }

    /** Returns the partition columns under their logical names, in the order of partitioning. */
    public StructType partitions() {
        StructType result = partitions;
        if (result == null) {
            result = new StructType(partitionNames.stream().map(this::get).toList());
            partitions = result;
        }
        return result;
    }

    /** Returns the physical names of {@link #partitions}: the keys of a file's partition values. */
    public List<String> partitionKeys() {
        return partitionKeys;
    }

    /** Returns the columns that are not partition columns, under their logical names. */
    public StructType dataColumns() {
        return new StructType(
                schema.fields().stream().filter(column -> !isPartition(column.name())).toList());
    }
}
