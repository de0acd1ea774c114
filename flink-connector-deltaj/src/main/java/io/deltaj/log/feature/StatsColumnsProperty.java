package io.deltaj.log.feature;

import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.SqlText;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Keeps {@code delta.dataSkippingStatsColumns} consistent with the schema. Spark checks the list at
 * every change of metadata, so one bad entry would block all of its ALTER TABLE statements.
 */
final class StatsColumnsProperty {
    private static final TableProperty<Optional<String>> PROPERTY = TableProperty.STATS_COLUMNS;

    private StatsColumnsProperty() {}

    /**
     * Normalizes the list: removes duplicates and adds the backticks that Spark needs. An invalid
     * entry is refused if the list is new, and dropped if the table already had the list.
     */
    static Metadata normalize(String table, Map<String, String> earlier, Metadata metadata) {
        String text = PROPERTY.get(metadata).orElse("");
        boolean isNew = !text.equals(PROPERTY.get(earlier).orElse(""));
        List<List<String>> listed;
        try {
            listed = SqlText.parseNames(text);
        } catch (IllegalArgumentException e) {
            if (!isNew) {
                return metadata;
            }
            throw TableError.of(table, "cannot have this '%s': %s", PROPERTY, e.getMessage())
                    .withQuotedRemedy();
        }
        List<List<String>> valid = new ArrayList<>();
        for (List<String> path : listed) {
            Optional<String> problem = problem(metadata, path);
            if (problem.isEmpty()) {
                valid.add(path);
            } else if (isNew) {
                throw TableError.of(table, "%s", problem.get())
                        .remedy("Take it out of '%s'", PROPERTY);
            }
        }
        List<List<String>> kept = withoutDuplicates(valid);
        return kept.equals(listed) && isQuoted(text)
                ? metadata
                : metadata.withProperty(PROPERTY.key(), SqlText.printNames(kept));
    }

    /** Returns whether two lists are equal after normalization, ignoring order and letter case. */
    static boolean areEquivalent(Metadata metadata, String one, String other) {
        return comparable(metadata, one).equals(comparable(metadata, other));
    }

    /** Keeps names that are not in the schema, so that a misspelled name makes two lists differ. */
    private static Set<List<String>> comparable(Metadata metadata, String list) {
        List<List<String>> paths = new ArrayList<>(SqlText.parseNames(list));
        paths.removeIf(
                path ->
                        metadata.schema().find(path).isPresent()
                                && problem(metadata, path).isPresent());
        return withoutDuplicates(paths).stream()
                .map(FieldWalker::foldPath)
                .collect(Collectors.toSet());
    }

    private static Optional<String> problem(Metadata metadata, List<String> path) {
        Optional<DataType> type = metadata.schema().find(path).map(StructField::type);
        if (type.isEmpty() || metadata.columns().isPartition(path.get(0))) {
            return Optional.of("has no data column " + FieldWalker.display(path));
        }
        // Spark accepts a nested field of any type, and counts its nulls.
        return type.filter(listed -> path.size() == 1 && !hasBounds(listed))
                .map(
                        listed ->
                                "cannot skip files by %s, whose type is %s"
                                        .formatted(FieldWalker.display(path), listed));
    }

    private static boolean hasBounds(DataType type) {
        return !(type instanceof ArrayType
                || type instanceof MapType
                || type == PrimitiveType.BOOLEAN
                || type == PrimitiveType.BINARY
                || type == PrimitiveType.VOID);
    }

    /** Removes duplicates, and the fields of a struct that is itself listed. */
    private static List<List<String>> withoutDuplicates(List<List<String>> paths) {
        List<List<String>> folded = paths.stream().map(FieldWalker::foldPath).toList();
        Set<List<String>> all = new HashSet<>(folded);
        Set<List<String>> seen = new HashSet<>();
        List<List<String>> kept = new ArrayList<>();
        for (int i = 0; i < paths.size(); i++) {
            List<String> path = folded.get(i);
            boolean repeats = !seen.add(path);
            for (int length = 1; length < path.size(); length++) {
                repeats |= all.contains(path.subList(0, length));
            }
            if (!repeats) {
                kept.add(paths.get(i));
            }
        }
        return kept;
    }

    /** Returns whether every name that needs backticks has them. */
    private static boolean isQuoted(String text) {
        return Arrays.stream(text.replaceAll("`[^`]*`", "").split("[\\s.,]+"))
                .allMatch(name -> name.matches("([\\p{L}_][\\p{L}\\w]*)?"));
    }
}
