package io.deltaj.flink.sink.upsert.model;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.sink.People;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * What a seed fixes for a whole run: the table, its keys, and the jobs that write it.
 *
 * @param orderedKeys whether keys grow, which gives files narrow statistics, or a few are hot
 * @param large whether the table starts with a file of several pages
 */
record Shape(
        KeyType keyType,
        List<String> partitionBy,
        boolean columnMapping,
        boolean changeFeed,
        boolean orderedKeys,
        SecondJob secondJob,
        boolean autoCompact,
        boolean large) {
    static final String NOTE = "note";

    /** Longer than statistics keep of a string, and not ASCII. */
    private static final String LONG_PREFIX = "\u00e9\ud83d\ude00-".repeat(14);

    private static final int GROUPS = 3;

    enum KeyType {
        INT,
        STRING,
        LONG_STRING,
        COMPOSITE
    }

    enum SecondJob {
        STREAM,
        BATCH,
        STREAM_WITHOUT_SHUFFLE
    }

    /** Takes the main choices in turn, so that a few seeds meet all of them. */
    static Shape of(int seed, Random random) {
        KeyType keyType = KeyType.values()[seed % KeyType.values().length];
        boolean large = seed % 19 == 18;
        List<String> partitionBy = List.of();
        if (random.nextBoolean() && !large) {
            boolean byKey = keyType == KeyType.COMPOSITE && random.nextBoolean();
            partitionBy = List.of(byKey ? "grp" : "city");
        }
        return new Shape(
                keyType,
                partitionBy,
                random.nextBoolean(),
                seed % 7 != 3,
                random.nextBoolean() || large,
                SecondJob.values()[seed % SecondJob.values().length],
                seed % 5 == 4,
                large);
    }

    /** The key's columns are not in the table's order. */
    List<String> key() {
        return keyType == KeyType.COMPOSITE ? List.of("grp", "id") : List.of("id");
    }

    RowType inputType() {
        return TestTables.rowType(columns());
    }

    private String columns() {
        return "city STRING, id %s NOT NULL, v INT, grp STRING NOT NULL"
                .formatted(hasTextId() ? "STRING" : "INT");
    }

    private boolean hasTextId() {
        return keyType == KeyType.STRING || keyType == KeyType.LONG_STRING;
    }

    /** Creates the table, with its key stored, in versions 0 and 1. */
    Table create(Path path) {
        Map<String, String> properties = new HashMap<>(TestTables.DELETION_VECTORS);
        properties.put(People.CHANGE_FEED, Boolean.toString(changeFeed));
        properties.put("delta.feature.checkConstraints", "supported");
        properties.put("delta.columnMapping.mode", columnMapping ? "name" : "none");
        Table table =
                TestTables.create(path, columns(), properties, partitionBy.toArray(String[]::new));
        StoredKey stored = new StoredKey("pk", new PrimaryKey(key()));
        table.alter(now -> now.withProperty(StoredKey.PROPERTY, stored.toJson(now)));
        return table;
    }

    /** Returns the first columns of an entry's row. */
    GenericRowData row(Entry entry, int arity) {
        Object id =
                switch (keyType) {
                    case INT -> entry.key();
                    case STRING -> digits(entry.key());
                    case LONG_STRING -> LONG_PREFIX + digits(entry.key());
                    case COMPOSITE -> entry.key() / GROUPS;
                };
        Object[] values = {
            entry.city(), id, entry.value(), Integer.toString(entry.key() % GROUPS), entry.note()
        };
        return TestTables.row(Arrays.copyOf(values, arity));
    }

    private static String digits(int key) {
        return Integer.toString(1_000_000 + key).substring(1);
    }

    RowData row(Edit edit) {
        RowData row = row(edit.entry(), 4);
        row.setRowKind(edit.kind());
        return row;
    }

    Entry entry(RowData row, boolean hasNote) {
        int group = Integer.parseInt(row.getString(3).toString());
        int key =
                switch (keyType) {
                    case INT -> row.getInt(1);
                    case STRING, LONG_STRING ->
                            Integer.parseInt(row.getString(1).toString().replace(LONG_PREFIX, ""));
                    case COMPOSITE -> row.getInt(1) * GROUPS + group;
                };
        return new Entry(key, text(row, 0), row.getInt(2), hasNote ? text(row, 4) : null);
    }

    private static String text(RowData row, int field) {
        return row.isNullAt(field) ? null : row.getString(field).toString();
    }
}
