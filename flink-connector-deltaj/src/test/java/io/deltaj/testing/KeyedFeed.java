package io.deltaj.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Checks the change feed of a table whose first column is its key. */
public final class KeyedFeed {
    private KeyedFeed() {}

    /** Checks that each version from this one on records exactly the net change of each key. */
    public static void assertExact(Table table, long from) {
        for (long version = from; version <= table.snapshot().getVersion(); version++) {
            assertThat(recorded(table, version))
                    .as("the feed of version %s", version)
                    .containsExactlyInAnyOrderElementsOf(
                            netChanges(byKey(table, version - 1), byKey(table, version)));
        }
    }

    /** Like {@link #assertExact}, and allows updates that leave a row as it was. */
    public static void assertNet(Table table, long from) {
        for (long version = from; version <= table.snapshot().getVersion(); version++) {
            List<String> changes = recorded(table, version);
            Map<Object, Row> before = byKey(table, version - 1);
            for (Row row : before.values()) {
                String old = ChangeType.UPDATE_PREIMAGE + RowText.of(row);
                if (changes.contains(old)
                        && changes.remove(ChangeType.UPDATE_POSTIMAGE + RowText.of(row))) {
                    changes.remove(old);
                }
            }
            assertThat(changes)
                    .as("the feed of version %s", version)
                    .containsExactlyInAnyOrderElementsOf(netChanges(before, byKey(table, version)));
        }
    }

    private static Map<Object, Row> byKey(Table table, long version) {
        return table.rows(version).stream()
                .collect(Collectors.toMap(row -> row.getField(0), row -> row));
    }

    private static List<String> netChanges(Map<Object, Row> before, Map<Object, Row> after) {
        List<String> changes = new ArrayList<>();
        before.forEach(
                (key, old) -> {
                    Row now = after.get(key);
                    if (now == null) {
                        changes.add(ChangeType.DELETE + RowText.of(old));
                    } else if (!now.equals(old)) {
                        changes.add(ChangeType.UPDATE_PREIMAGE + RowText.of(old));
                        changes.add(ChangeType.UPDATE_POSTIMAGE + RowText.of(now));
                    }
                });
        after.forEach(
                (key, now) -> {
                    if (!before.containsKey(key)) {
                        changes.add(ChangeType.INSERT + RowText.of(now));
                    }
                });
        return changes;
    }

    private static List<String> recorded(Table table, long version) {
        ReadPlan plan = table.readPlan();
        List<String> changes = new ArrayList<>();
        for (FileSlice slice : table.feed(version)) {
            for (RowBatch batch : table.batches(plan, slice, 0)) {
                for (int i = 0; i < batch.size(); i++) {
                    changes.add(
                            batch.changeType(i) + RowText.of(batch.row(i), plan.producedType()));
                }
            }
        }
        return changes;
    }
}
