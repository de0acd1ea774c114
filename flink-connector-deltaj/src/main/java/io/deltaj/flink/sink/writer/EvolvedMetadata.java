package io.deltaj.flink.sink.writer;

import io.deltaj.common.TableError;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.feature.NewTable;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.SchemaMerger;
import io.deltaj.log.schema.SchemaValidator;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;

import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * Computes a table's metadata after a sink has changed its schema.
 *
 * <p>The writers and the committer compute it separately, before and after a restore, and must
 * agree. So every method is deterministic: a new column's physical name is derived from the table's
 * id and the column's id and name, while other engines choose it at random.
 */
@Internal
public final class EvolvedMetadata {
    private EvolvedMetadata() {}

    /**
     * Adds the columns and nested fields that the table lacks, and widens types if the table allows
     * that.
     */
    static Metadata merge(TableRef table, Metadata current, StructType input) {
        return withStableNames(MetadataRules.merge(table.toString(), current, input), current);
    }

    /** Like {@link #merge}, by the rules of {@link SchemaMerger#mirror}. */
    public static Metadata mirror(TableRef table, Metadata current, StructType source) {
        String name = table.toString();
        SchemaValidator.checkDepth(name, source);
        StructType merged =
                SchemaMerger.mirror(
                        name, current.schema(), source, TableProperty.TYPE_WIDENING.get(current));
        return merged.equals(current.schema())
                ? current
                : withStableNames(
                        MetadataRules.complete(name, current, current.withSchema(merged)), current);
    }

    /**
     * Gives a table the definition of a new one, of which it takes all but the table's id and the
     * columns' ids. Those follow the ids that the table has used, so no column reads an old one's
     * values.
     */
    public static Metadata redefine(TableRef table, Metadata current, Metadata definition) {
        long used = maxUsedId(current);
        StructType schema =
                FieldWalker.transform(
                        definition.schema(),
                        field ->
                                ColumnMapping.fieldId(field).stream()
                                        .mapToObj(
                                                id ->
                                                        field.withMetadata(
                                                                FieldKeys.COLUMN_ID, used + id))
                                        .findFirst()
                                        .orElse(field));
        return MetadataRules.complete(table.toString(), current, definition.withSchema(schema));
    }

    /**
     * Replaces the schema with the input's. If no partition columns are given, the table keeps
     * those of its partition columns that the input has.
     */
    static Metadata overwrite(
            TableRef table, Metadata current, StructType input, List<String> partitionColumns) {
        List<String> partitions =
                partitionColumns.isEmpty()
                        ? current.partitionColumns().stream()
                                .filter(name -> input.indexOf(name) >= 0)
                                .toList()
                        : partitionColumns;
        Metadata overwritten =
                NewTable.replacing(
                        table.toString(), current, input, partitions, current.configuration());
        return withStableNames(
                overwritten.withName(current.name()).withDescription(current.description()),
                current);
    }

    /**
     * Replaces the whole definition, except for the table's id and the settings that its history
     * depends on. The definition keeps its physical names, because they were fixed when the sink
     * was built and its properties may refer to them.
     */
    static Metadata replace(TableRef table, Metadata current, Metadata definition) {
        long used = maxUsedId(current);
        // A used id is a conflict unless the table has that very column. The column may have been
        // kept, or this job's own commit may have added it before a writer restarted.
        Set<String> live = new HashSet<>();
        FieldWalker.forEach(current.schema(), (path, field) -> live.add(identity(field)));
        Optional<List<String>> taken =
                FieldWalker.first(
                        definition.schema(),
                        field ->
                                ColumnMapping.fieldId(field).orElse(Integer.MAX_VALUE) <= used
                                        && !live.contains(identity(field)));
        if (taken.isPresent()) {
            throw TableError.of(
                            table,
                            "has a conflicting write: its columns changed after this replacement was planned")
                    .remedy("Nothing was changed. Run the job again");
        }
        return MetadataRules.complete(table.toString(), current, definition);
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
        if (changed.equals(current) || !changed.columns().isMapped()) {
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
