package io.deltaj.flink.source.query;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.TableColumns;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;

/**
 * The key by which a changelog pairs a row's old and new values.
 *
 * @param plan reads the query's columns, followed by the key's
 * @param size the number of key columns
 * @param signature the key's physical names and types. A position inside a commit that is read by
 *     key is valid only with the same signature
 */
@Internal
public record ChangelogKey(ReadPlan plan, int size, String signature) implements Serializable {
    /**
     * Returns the declared key, or else the table's stored key. Null if there is neither, or if a
     * key column is missing.
     */
    static @Nullable ChangelogKey of(ReadPlan read, PrimaryKey declared) {
        Metadata metadata = read.metadata();
        TableColumns table = metadata.columns();
        List<StructField> fields =
                declared
                        .orStoredIn(read.root(), metadata)
                        .fieldsIn(metadata.schema())
                        .orElse(List.of())
                        .stream()
                        .sorted(Comparator.comparing(table::physicalName))
                        .toList();
        if (fields.isEmpty()) {
            return null;
        }
        List<ReadColumn> columns = new ArrayList<>(read.columns());
        StringJoiner signature = new StringJoiner(", ");
        for (StructField field : fields) {
            LogicalType type = typeOf(field, read);
            // The suffix avoids a clash with an emitted field of the same name.
            String name = field.name() + '\0' + columns.size();
            columns.add(ReadColumn.of(name, List.of(field.name()), type));
            signature.add(table.physicalName(field) + ' ' + type.asSerializableString());
        }
        return new ChangelogKey(
                ReadPlan.of(read.root(), metadata, columns).withFilter(read.filter()),
                fields.size(),
                signature.toString());
    }

    /**
     * A timestamp keeps the job's precision, since the job sees values that differ below it as one
     * key.
     */
    private static LogicalType typeOf(StructField field, ReadPlan read) {
        for (ReadColumn column : read.columns()) {
            if (column instanceof ReadColumn.Data data
                    && data.path().size() == 1
                    && data.path().get(0).equalsIgnoreCase(field.name())
                    && data.type().is(LogicalTypeFamily.TIMESTAMP)) {
                return data.type().copy(true);
            }
        }
        return TypeMapping.toFlink(field.type(), true);
    }

    /** Returns the positions of the key's fields in the rows of {@link #plan}. */
    public int[] positions() {
        int[] positions = new int[size];
        for (int i = 0; i < size; i++) {
            positions[i] = plan.columns().size() - size + i;
        }
        return positions;
    }

    /** Returns a plan that reads only the key's columns, without the filter. */
    public ReadPlan keyOnlyPlan() {
        List<ReadColumn> all = plan.columns();
        return ReadPlan.of(
                plan.root(), plan.metadata(), all.subList(all.size() - size, all.size()));
    }

    /** Whether another key contains all columns of this one. */
    public boolean isPartOf(PrimaryKey other) {
        return keyOnlyPlan().columns().stream()
                .map(column -> ((ReadColumn.Data) column).path().get(0))
                .allMatch(other::contains);
    }

    public RowType type() {
        return keyOnlyPlan().producedType();
    }
}
