package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.SchemaChanges;
import io.deltaj.log.schema.SchemaJson;
import io.deltaj.log.schema.StructField;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The edits and checks of {@link AlterTable} that need no transaction, and their names in a table's
 * history.
 */
@Internal
public final class ColumnEdits {
    private ColumnEdits() {}

    /** Renames a field, also among the partition columns and the statistics columns. */
    public static Metadata rename(String table, Metadata metadata, List<String> path, String name) {
        List<String> renamed = sibling(path, name);
        return StatsColumnList.update(
                metadata.withSchema(new SchemaChanges(table, metadata.schema()).rename(path, name))
                        .withPartitionColumns(
                                metadata.partitionColumns().stream()
                                        .map(c -> startsWith(List.of(c), path) ? name : c)
                                        .toList()),
                listed -> Optional.of(moved(listed, path, renamed)));
    }

    /** Drops a field, also from the statistics columns. */
    public static Metadata drop(String table, Metadata metadata, List<String> path) {
        if (metadata.partitionColumns().stream().anyMatch(c -> startsWith(List.of(c), path))) {
            throw refusal(table, FieldWalker.display(path) + " is a partition column");
        }
        return StatsColumnList.update(
                metadata.withSchema(new SchemaChanges(table, metadata.schema()).drop(path)),
                listed -> Optional.of(listed).filter(p -> !startsWith(p, path)));
    }

    /**
     * Refuses a change that would misread the files, or break a constraint or a generated column.
     */
    public static void check(String table, Metadata before, Metadata after) {
        Optional<String> problem = MetadataCompatibility.layoutProblem(before, after);
        if (problem.isPresent()) {
            throw refusal(table, problem.get());
        }
        new ColumnDependencies(table, before, after).check();
    }

    /** Refuses metadata that lacks one of the snapshot's clustering columns. */
    public static void checkClustering(String table, Snapshot snapshot, Metadata after) {
        Optional<List<String>> lost = Clustering.lostColumn(snapshot, after);
        if (lost.isPresent()) {
            throw clustered(table, lost.get());
        }
    }

    /** Like {@link #checkClustering}, for a column of metadata that is not committed yet. */
    public static void checkNotClusteredBy(
            String table, Snapshot snapshot, Metadata pending, String column) {
        for (List<String> physical : Clustering.physicalColumns(snapshot)) {
            List<String> path = pending.columns().logicalPath(physical).orElse(List.of());
            if (startsWith(path, List.of(column))) {
                throw clustered(table, path);
            }
        }
    }

    private static DeltaException clustered(String table, List<String> path) {
        return refusal(table, FieldWalker.display(path) + " is a clustering column");
    }

    public static Operation adding(List<StructField> columns) {
        return Operation.of("ADD COLUMNS")
                .withParameter(
                        "columns",
                        columns.stream().map(c -> Map.of("column", SchemaJson.plain(c))).toList());
    }

    public static Operation renaming(List<String> path, String name) {
        return Operation.of("RENAME COLUMN")
                .withParameter("oldColumnPath", String.join(".", path))
                .withParameter("newColumnPath", String.join(".", sibling(path, name)));
    }

    public static Operation dropping(List<String> path) {
        return Operation.of("DROP COLUMNS")
                .withParameter("columns", List.of(String.join(".", path)));
    }

    /** Describes several changes that are one commit. */
    public static Operation summary(List<Operation> steps) {
        if (steps.size() == 1) {
            return steps.get(0);
        }
        List<String> names = steps.stream().map(Operation::name).distinct().toList();
        return Operation.of(names.size() == 1 ? names.get(0) : "ALTER TABLE")
                .withParameter("changes", steps.stream().map(Operation::parameters).toList());
    }

    static DeltaException refusal(String table, String cause) {
        return TableError.of(table, "cannot be altered in this way: %s", cause)
                .remedy("REPLACE TABLE AS can rewrite it in any shape");
    }

    private static List<String> sibling(List<String> path, String name) {
        return FieldWalker.child(path.subList(0, path.size() - 1), name);
    }

    private static boolean startsWith(List<String> path, List<String> prefix) {
        for (int i = 0; i < prefix.size(); i++) {
            if (i == path.size() || !path.get(i).equalsIgnoreCase(prefix.get(i))) {
                return false;
            }
        }
        return true;
    }

    private static List<String> moved(List<String> path, List<String> from, List<String> to) {
        if (!startsWith(path, from)) {
            return path;
        }
        List<String> result = new ArrayList<>(to);
        result.addAll(path.subList(from.size(), path.size()));
        return result;
    }
}
