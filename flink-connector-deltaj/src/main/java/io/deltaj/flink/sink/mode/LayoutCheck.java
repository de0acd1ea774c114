package io.deltaj.flink.sink.mode;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.SchemaComparison;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tells whether files written for one metadata can be committed under another as they are. Added
 * nullable columns, renames under column mapping, comments and most properties make no difference.
 */
@Internal
public final class LayoutCheck {
    private LayoutCheck() {}

    public static boolean fits(Metadata written, Metadata table) {
        if (written.equals(table)) {
            return true;
        }
        ColumnMapping mapping = ColumnMapping.of(table.configuration());
        return mapping == ColumnMapping.of(written.configuration())
                && partitions(written, mapping).equals(partitions(table, mapping))
                && constraints(written).containsAll(constraints(table))
                && columnsFit(written.schema(), table.schema(), mapping);
    }

    private static Set<String> partitions(Metadata metadata, ColumnMapping mapping) {
        return metadata.partitionColumns().stream()
                .map(name -> mapping.physicalName(metadata.schema().find(name).orElseThrow()))
                .collect(Collectors.toSet());
    }

    private static Set<String> constraints(Metadata metadata) {
        return metadata.configuration().entrySet().stream()
                .filter(
                        property ->
                                property.getKey()
                                        .toLowerCase(Locale.ROOT)
                                        .startsWith(TableProperty.CONSTRAINT_PREFIX))
                .map(Map.Entry::getValue)
                .collect(Collectors.toSet());
    }

    /** A table may drop a column of its old files, but new values must not vanish with it. */
    private static boolean columnsFit(StructType written, StructType table, ColumnMapping mapping) {
        SchemaComparison change = new SchemaComparison(written, mapping, table, mapping, false);
        return change.misread().isEmpty()
                && change.madeNotNull().isEmpty()
                && change.newRule().isEmpty()
                && paths(mapping.physical(table)).containsAll(paths(mapping.physical(written)));
    }

    private static Set<List<String>> paths(StructType schema) {
        Set<List<String>> paths = new HashSet<>();
        FieldWalker.forEach(schema, (path, field) -> paths.add(path));
        return paths;
    }
}
