package io.deltaj.flink.sink.plan;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.feature.NewTable;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.Fields;
import io.deltaj.log.schema.StructType;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;

/**
 * The metadata that a table has after a sink changed its schema.
 *
 * <p>Writers and committer work this out separately, before and after a restore, and must agree. So
 * each result depends on the arguments alone: a new column's physical name is derived from the
 * table's id and the column's id and name, where other engines draw it at random.
 */
final class Evolution {
    private Evolution() {}

    /** Adds the columns and nested fields that the table lacks, and widens types if it allows. */
    static Metadata merge(String table, Metadata current, StructType input) {
        return withStableNames(MetadataRules.merge(table, current, input), current);
    }

    /**
     * Takes the input's schema. Unless others are given, the partition columns that it has stay.
     */
    static Metadata overwrite(
            String table, Metadata current, StructType input, List<String> partitionColumns) {
        List<String> partitions =
                partitionColumns.isEmpty()
                        ? current.partitionColumns().stream()
                                .filter(name -> input.indexOf(name) >= 0)
                                .toList()
                        : partitionColumns;
        return replace(table, current, current.withSchema(input).withPartitionColumns(partitions));
    }

    /** Takes a whole new definition, but for the table's id and what its history depends on. */
    static Metadata replace(String table, Metadata current, Metadata definition) {
        Metadata replacement =
                NewTable.replacing(
                        table,
                        current,
                        definition.schema(),
                        definition.partitionColumns(),
                        definition.configuration());
        return withStableNames(
                replacement.withName(definition.name()).withDescription(definition.description()),
                current);
    }

    private static Metadata withStableNames(Metadata changed, Metadata current) {
        long used =
                Math.max(
                        TableProperty.MAX_COLUMN_ID.get(current),
                        ColumnMapping.maxId(current.schema()));
        if (changed.equals(current)
                || ColumnMapping.of(changed.configuration()) == ColumnMapping.NONE) {
            return changed;
        }
        return changed.withSchema(
                Fields.transform(
                        changed.schema(),
                        field -> {
                            int id = ColumnMapping.fieldId(field).orElseThrow();
                            return id <= used
                                    ? field
                                    : field.withMetadata(
                                            FieldKeys.PHYSICAL_NAME,
                                            physicalName(current.id(), id, field.name()));
                        }));
    }

    private static String physicalName(String tableId, int id, String name) {
        String seed = tableId + '/' + id + '/' + Fields.fold(name);
        return "col-" + UUID.nameUUIDFromBytes(seed.getBytes(StandardCharsets.UTF_8));
    }
}
