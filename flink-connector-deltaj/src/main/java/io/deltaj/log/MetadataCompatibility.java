package io.deltaj.log;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.SchemaComparison;
import io.deltaj.log.schema.StructField;

import java.util.Optional;

/** Checks whether a table's existing files stay valid under new metadata. */
final class MetadataCompatibility {
    private MetadataCompatibility() {}

    /**
     * Returns the reason why existing files would be misread under the new metadata, if there is
     * one.
     */
    static Optional<String> layoutProblem(Metadata before, Metadata after) {
        ColumnMapping from = before.columns().mapping();
        ColumnMapping to = after.columns().mapping();
        if (from != to && !(from == ColumnMapping.NONE && to == ColumnMapping.NAME)) {
            return Optional.of("its column mapping mode changes from " + from + " to " + to);
        }
        if (!before.columns().partitionKeys().equals(after.columns().partitionKeys())) {
            return Optional.of(
                    "its partition columns change from %s to %s"
                            .formatted(before.partitionColumns(), after.partitionColumns()));
        }
        for (int i = 0; i < before.partitionColumns().size(); i++) {
            StructField old = before.columns().partitions().get(i);
            StructField now = after.columns().partitions().get(i);
            if (!SchemaComparison.haveSameText(old.type(), now.type())) {
                return Optional.of("the partition column `" + now.name() + "` changes its type");
            }
        }
        return compare(before, after).misread();
    }

    /**
     * Describes a constraint in the new metadata that existing rows were not checked against, if
     * there is one.
     */
    static Optional<String> newRule(Metadata before, Metadata after) {
        return after.configuration().entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(TableProperty.CONSTRAINT_PREFIX))
                .filter(entry -> !before.configuration().entrySet().contains(entry))
                .map(entry -> "the constraint '" + entry.getKey() + "' is new")
                .findFirst()
                .or(() -> compare(before, after).newRule());
    }

    static SchemaComparison compare(Metadata before, Metadata after) {
        return new SchemaComparison(
                before.columns(), after.columns(), TableProperty.TYPE_WIDENING.get(after));
    }
}
