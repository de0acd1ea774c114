package io.deltaj.flink.sink.mode;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.feature.NewTable;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * The metadata that a table has after a sink changed its schema.
 *
 * <p>Writers and committer work this out separately, before and after a restore, and must agree. So
 * each result depends on the arguments alone: a new column's physical name is derived from the
 * table's id and the column's id and name, where other engines draw it at random.
 */
final class EvolvedMetadata {
    private EvolvedMetadata() {}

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
        Metadata overwritten =
                NewTable.replacing(table, current, input, partitions, current.configuration());
        return withStableNames(
                overwritten.withName(current.name()).withDescription(current.description()),
                current);
    }

    /**
     * Takes a whole new definition, but for the table's id and what its history depends on. The
     * physical names were fixed when the sink was built, and the definition's properties may hold
     * them.
     */
    static Metadata replace(String table, Metadata current, Metadata definition) {
        long used = maxUsedId(current);
        // A column may keep its id, and a writer that is run again finds those of its own commit.
        Set<String> live = new HashSet<>();
        FieldWalker.forEach(current.schema(), (path, field) -> live.add(identity(field)));
        Optional<List<String>> taken =
                FieldWalker.first(
                        definition.schema(),
                        field ->
                                ColumnMapping.fieldId(field).orElse(Integer.MAX_VALUE) <= used
                                        && !live.contains(identity(field)));
        if (taken.isPresent()) {
            throw new DeltaException(
                    "Table %s has a conflicting write: its columns changed after this replacement was planned. Nothing was changed. Run the job again."
                            .formatted(table));
        }
        return MetadataRules.complete(table, current, definition);
    }

    private static String identity(StructField field) {
        return ColumnMapping.fieldId(field).orElse(0)
                + "/"
                + ColumnMapping.NAME.physicalName(field);
    }

    private static long maxUsedId(Metadata metadata) {
        return Math.max(
                TableProperty.MAX_COLUMN_ID.get(metadata), ColumnMapping.maxId(metadata.schema()));
    }

    private static Metadata withStableNames(Metadata changed, Metadata current) {
        long used = maxUsedId(current);
        if (changed.equals(current)
                || ColumnMapping.of(changed.configuration()) == ColumnMapping.NONE) {
            return changed;
        }
        return changed.withSchema(
                FieldWalker.transform(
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
        String seed = tableId + '/' + id + '/' + FieldWalker.fold(name);
        return "col-" + UUID.nameUUIDFromBytes(seed.getBytes(StandardCharsets.UTF_8));
    }
}
