package io.deltaj.flink.source.query;

import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.type.Types;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.StructField;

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
 * @param plan reads the query's columns, and after them the key's
 * @param signature the key's physical names and types. A position among a commit's keys is valid
 *     only under the same signature
 */
@Internal
public record ChangelogKey(ReadPlan plan, int size, String signature) implements Serializable {
    /** Returns the declared key, or else the one that is stored with the table, if there is one. */
    static @Nullable ChangelogKey of(ReadPlan read, List<String> declared) {
        Metadata metadata = read.metadata();
        List<String> names =
                declared.isEmpty()
                        ? StoredKey.of(read.root().toString(), metadata)
                                .map(StoredKey::columns)
                                .orElse(List.of())
                        : declared;
        ColumnMapping mapping = ColumnMapping.of(metadata.configuration());
        List<StructField> fields =
                names.stream()
                        .flatMap(name -> metadata.schema().find(name).stream())
                        .sorted(Comparator.comparing(mapping::physicalName))
                        .toList();
        if (fields.isEmpty() || fields.size() < names.size()) {
            return null;
        }
        List<ReadColumn> columns = new ArrayList<>(read.columns());
        StringJoiner signature = new StringJoiner(", ");
        for (StructField field : fields) {
            LogicalType type = typeOf(field, read);
            // The position keeps the name apart from a produced field's.
            String name = field.name() + '\0' + columns.size();
            columns.add(ReadColumn.of(name, List.of(field.name()), type));
            signature.add(mapping.physicalName(field) + ' ' + type.asSerializableString());
        }
        return new ChangelogKey(
                ReadPlan.of(read.root(), metadata, columns).withFilter(read.filter()),
                fields.size(),
                signature.toString());
    }

    /** Times that differ only below the precision that the job reads are one key to the job. */
    private static LogicalType typeOf(StructField field, ReadPlan read) {
        for (ReadColumn column : read.columns()) {
            if (column instanceof ReadColumn.Data data
                    && data.path().size() == 1
                    && data.path().get(0).equalsIgnoreCase(field.name())
                    && data.type().is(LogicalTypeFamily.TIMESTAMP)) {
                return data.type().copy(true);
            }
        }
        return Types.toFlink(field.type(), true);
    }

    /** Returns the positions of the key's fields in the rows of {@link #plan}. */
    public int[] positions() {
        int[] positions = new int[size];
        for (int i = 0; i < size; i++) {
            positions[i] = plan.columns().size() - size + i;
        }
        return positions;
    }

    /** Returns a plan that reads the key alone, from all rows. */
    public ReadPlan alone() {
        List<ReadColumn> all = plan.columns();
        return ReadPlan.of(
                plan.root(), plan.metadata(), all.subList(all.size() - size, all.size()));
    }

    /** Whether each of the key's columns is among these. */
    public boolean isPartOf(List<String> columns) {
        return alone().columns().stream()
                .map(column -> ((ReadColumn.Data) column).path().get(0))
                .allMatch(name -> columns.stream().anyMatch(name::equalsIgnoreCase));
    }

    public RowType type() {
        return alone().producedType();
    }
}
