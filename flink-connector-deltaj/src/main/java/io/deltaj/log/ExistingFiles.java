package io.deltaj.log;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.SchemaComparison;
import io.deltaj.log.schema.StructField;

import java.util.List;
import java.util.Optional;

/** Whether a table's files are still right under new metadata. */
final class ExistingFiles {
    private ExistingFiles() {}

    /** Says why existing files would be misread under new metadata. */
    static Optional<String> layoutProblem(Metadata before, Metadata after) {
        ColumnMapping from = ColumnMapping.of(before.configuration());
        ColumnMapping to = ColumnMapping.of(after.configuration());
        if (from != to && !(from == ColumnMapping.NONE && to == ColumnMapping.NAME)) {
            return Optional.of("its column mapping mode changes from " + from + " to " + to);
        }
        if (!physicalPartitionColumns(before).equals(physicalPartitionColumns(after))) {
            return Optional.of(
                    "its partition columns change from %s to %s"
                            .formatted(before.partitionColumns(), after.partitionColumns()));
        }
        for (int i = 0; i < before.partitionColumns().size(); i++) {
            StructField old = partitionColumn(before, i);
            StructField now = partitionColumn(after, i);
            if (!SchemaComparison.haveSameText(old.type(), now.type())) {
                return Optional.of("the partition column `" + now.name() + "` changes its type");
            }
        }
        return compare(before, after).misread();
    }

    /** Names a constraint of new metadata that existing rows were not checked against. */
    static Optional<String> newRule(Metadata before, Metadata after) {
        return after.configuration().entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(TableProperty.CONSTRAINT_PREFIX))
                .filter(entry -> !before.configuration().entrySet().contains(entry))
                .map(entry -> "the constraint '" + entry.getKey() + "' is new")
                .findFirst()
                .or(() -> compare(before, after).newRule());
    }

    static List<String> physicalPartitionColumns(Metadata metadata) {
        ColumnMapping mapping = ColumnMapping.of(metadata.configuration());
        return metadata.partitionColumns().stream()
                .map(name -> metadata.schema().find(name).map(mapping::physicalName).orElse(name))
                .toList();
    }

    private static StructField partitionColumn(Metadata metadata, int index) {
        return metadata.schema().find(metadata.partitionColumns().get(index)).orElseThrow();
    }

    static SchemaComparison compare(Metadata before, Metadata after) {
        return new SchemaComparison(
                before.schema(),
                ColumnMapping.of(before.configuration()),
                after.schema(),
                ColumnMapping.of(after.configuration()),
                TableProperty.TYPE_WIDENING.get(after));
    }
}
