package io.deltaj.flink.sink;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The keyed table of the upsert tests: its rows and its changes, as short text. */
public final class People {
    public static final String COLUMNS = "id INT, city STRING, v INT";
    public static final String CHANGE_FEED = "delta.enableChangeDataFeed";

    private People() {}

    /** A row of the change feed. */
    public record Change(ChangeType type, String row) {
        @Override
        public String toString() {
            return type.rowKind().shortString() + " " + row;
        }
    }

    /** Creates the table, partitioned by city, with vectors and the given flags set. */
    public static Table create(Path path, String... flags) {
        Map<String, String> properties = new HashMap<>(TestTables.DELETION_VECTORS);
        for (String flag : flags) {
            properties.put(flag, "true");
        }
        return TestTables.create(path, COLUMNS, properties, "city");
    }

    public static RowData put(Object... values) {
        return TestTables.row(values);
    }

    public static RowData delete(int id) {
        return change(RowKind.DELETE, id, null, null);
    }

    public static RowData change(RowKind kind, Object... values) {
        RowData row = TestTables.row(values);
        row.setRowKind(kind);
        return row;
    }

    /** Returns the rows as sorted text such as {@code 1:oslo:5}. */
    public static List<String> people(Table table) {
        return table.read(table.readPlan(), table.files()).stream()
                .map(People::text)
                .sorted()
                .toList();
    }

    public static String text(RowData row) {
        return (row.isNullAt(0) ? null : row.getInt(0))
                + ":"
                + row.getString(1)
                + ":"
                + row.getInt(2);
    }

    /** Reads a version's cdc files, or else takes its removed and added rows for the changes. */
    public static List<Change> changes(Table table, long version) {
        ReadPlan plan = table.readPlan();
        List<Change> changes = new ArrayList<>();
        for (FileSlice slice : table.feed(version)) {
            for (RowBatch batch : table.batches(plan, slice, 0)) {
                for (int i = 0; i < batch.size(); i++) {
                    changes.add(new Change(batch.changeType(i), text(batch.row(i))));
                }
            }
        }
        return changes;
    }

    public static List<String> lastChanges(Table table) {
        return changes(table, table.snapshot().getVersion()).stream()
                .map(Change::toString)
                .toList();
    }
}
