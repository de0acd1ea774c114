package io.deltaj.flink.sink.writer;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.SchemaComparison;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TableColumns;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Decides whether files written for one metadata can be committed under another without a rewrite.
 * Added nullable columns, renames under column mapping, comments and most properties make no
 * difference.
 */
final class LayoutCheck {
    private LayoutCheck() {}

    static boolean fits(Metadata written, Metadata table) {
        if (written.equals(table)) {
            return true;
        }
        TableColumns before = written.columns();
        TableColumns after = table.columns();
        return before.mapping() == after.mapping()
                && Set.copyOf(before.partitionKeys()).equals(Set.copyOf(after.partitionKeys()))
                && constraints(written).containsAll(constraints(table))
                && columnsFit(before, after);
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

    /** A dropped column does not fit either: the values written for it would be lost unnoticed. */
    private static boolean columnsFit(TableColumns written, TableColumns table) {
        SchemaComparison change = new SchemaComparison(written, table, false);
        return change.misread().isEmpty()
                && change.madeNotNull().isEmpty()
                && change.newRule().isEmpty()
                && paths(table.physicalSchema()).containsAll(paths(written.physicalSchema()));
    }

    private static Set<List<String>> paths(StructType schema) {
        Set<List<String>> paths = new HashSet<>();
        FieldWalker.forEach(schema, (path, field) -> paths.add(path));
        return paths;
    }
}
