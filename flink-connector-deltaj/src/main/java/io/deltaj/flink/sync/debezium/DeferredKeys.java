package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.sync.event.SourceTable;

import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Finds the deletes of rows that a changed key has replaced already. PostgreSQL lets two rows share
 * a deferrable key for a while, so {@code SET id = id + 1} sends delete 1, create 2, delete 2 and
 * create 3.
 *
 * <p>It compares only the values that a changed key's delete and create both had. If the source
 * logs just the old key, Debezium makes up the same values in each delete, so none is left out.
 */
final class DeferredKeys {
    /** About 10,000 rows of ten columns. */
    private static final int MAX_WEIGHT = 150_000;

    private static final int ROW_WEIGHT = 5;

    /** Zero is the hash of 0 and of the empty text. */
    private static final int NULL = Integer.MIN_VALUE;

    /** The tables whose latest transaction has had a delete. */
    private final Map<SourceTable, Stretch> stretches = new HashMap<>();

    /** The hashes of each moved row's values by column. The oldest row comes first. */
    private final Map<MovedRow, Map<String, Integer>> moved = new LinkedHashMap<>();

    private int weight;

    private record MovedRow(Stretch stretch, String key) {}

    /** Events of one table that came in a row, and have one transaction and schema. */
    private static final class Stretch {
        final long id;

        /** Stands for the schema without keeping it in memory. */
        final int columns;

        boolean hasMoved;

        // The last event, if that is a delete.
        @Nullable Object deletedAt;
        Map<String, Integer> deleted = Map.of();

        Stretch(long id, int columns) {
            this.id = id;
            this.columns = columns;
        }
    }

    /**
     * Takes note of a change, and returns whether it is such a delete.
     *
     * @param after is null for a delete
     */
    boolean deletesReplacedRow(RowEvent change, @Nullable Map<String, @Nullable Object> after) {
        Stretch stretch = stretchOf(change, after == null);
        if (stretch == null) {
            return false;
        }
        Object lsn = change.source().fields().get("lsn");
        if (after == null) {
            stretch.deletedAt = lsn;
            stretch.deleted = hashes(change, change.before());
        }
        if (stretch.hasMoved) {
            MovedRow key = keyOf(stretch, change);
            if (after == null && differ(moved.getOrDefault(key, Map.of()), stretch.deleted)) {
                return true;
            }
            forget(key);
        }
        if (after != null) {
            if (Objects.equals(lsn, stretch.deletedAt)) {
                Map<String, Integer> values = hashes(change, after);
                values.entrySet().retainAll(stretch.deleted.entrySet());
                remember(keyOf(stretch, change), values);
                stretch.hasMoved = true;
            }
            stretch.deletedAt = null;
            stretch.deleted = Map.of();
        }
        return false;
    }

    private @Nullable Stretch stretchOf(RowEvent change, boolean deletes) {
        Stretch known = stretches.get(change.table());
        if (known == null && !deletes) {
            return null;
        }
        Long id = change.source().postgresTransaction();
        int columns = System.identityHashCode(change.columns());
        if (known != null && id != null && known.id == id && known.columns == columns) {
            return known;
        } else if (id == null || !deletes) {
            stretches.remove(change.table());
            return null;
        }
        Stretch begun = new Stretch(id, columns);
        stretches.put(change.table(), begun);
        return begun;
    }

    private static MovedRow keyOf(Stretch stretch, RowEvent change) {
        return new MovedRow(stretch, JsonTree.write(change.key()));
    }

    private static Map<String, Integer> hashes(RowEvent change, Map<String, @Nullable Object> row) {
        Map<String, Integer> hashes = new HashMap<>();
        row.forEach(
                (column, value) -> {
                    if (!change.key().containsKey(column) && !change.placeholder().matches(value)) {
                        hashes.put(column, value == null ? NULL : value.hashCode());
                    }
                });
        return hashes;
    }

    private static boolean differ(Map<String, Integer> row, Map<String, Integer> other) {
        return row.entrySet().stream()
                .anyMatch(
                        it ->
                                !it.getValue()
                                        .equals(other.getOrDefault(it.getKey(), it.getValue())));
    }

    private void remember(MovedRow key, Map<String, Integer> values) {
        moved.put(key, values);
        weight += ROW_WEIGHT + values.size();
        for (Iterator<Map<String, Integer>> oldest = moved.values().iterator();
                weight > MAX_WEIGHT; ) {
            weight -= ROW_WEIGHT + oldest.next().size();
            oldest.remove();
        }
    }

    private void forget(MovedRow key) {
        Map<String, Integer> values = moved.remove(key);
        if (values != null) {
            weight -= ROW_WEIGHT + values.size();
        }
    }
}
