package io.deltaj.flink.sync.commit;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** A random history of a few source tables, and the rows that their mirrors must end with. */
final class RandomShop {
    /** It has no key and is never dropped, so each of its rows and bad events must show once. */
    private static final String LOG = "log";

    private static final List<String> TABLES = List.of(LOG, "a", "b");

    enum Rule {
        REPLACE("sink.merge", "replace"),
        FIRST("sink.merge", "first"),
        ORDERED("sink.order-by", "v");

        final String option;
        final String value;

        Rule(String option, String value) {
            this.option = option;
            this.value = value;
        }
    }

    private record Change(int v, int serial, boolean deletes) {}

    private static final class Source {
        private final Map<Integer, Change> byId = new TreeMap<>();
        private int renames;
        private int addedColumns;
    }

    final List<SyncEvent> events = new ArrayList<>();
    private int badEvents;
    private final Map<String, Source> sources = new HashMap<>();
    private final Random random;
    private final Rule rule;

    RandomShop(Random random, Rule rule, int length) {
        this.random = random;
        this.rule = rule;
        while (events.size() < length) {
            events.add(next(TABLES.get(random.nextInt(TABLES.size()))));
        }
    }

    private SyncEvent next(String name) {
        Source source = sources.get(name);
        int dice = source == null ? 99 : random.nextInt(100);
        if (dice < 5) {
            source.byId.clear();
            return ShopFixture.truncate(name);
        } else if (dice < 12 && !name.equals(LOG)) {
            sources.remove(name);
            return ShopFixture.drop(name);
        } else if (dice < 12) {
            badEvents++;
            return new SyncEvent.Unreadable(
                    random.nextBoolean() ? null : ShopFixture.source(LOG),
                    Map.of(),
                    "bad",
                    "Fix it");
        } else if (dice < 17) {
            return new SyncEvent.RenameColumn(
                    ShopFixture.source(name), "s" + source.renames, "s" + ++source.renames);
        } else if (dice < 22) {
            source.addedColumns++;
        }
        return change(name, sources.computeIfAbsent(name, any -> new Source()));
    }

    private SyncEvent change(String name, Source source) {
        boolean keyed = !name.equals(LOG);
        int id = keyed ? random.nextInt(4) : events.size();
        Change change =
                new Change(random.nextInt(9), events.size(), keyed && random.nextInt(4) == 0);
        source.byId.merge(id, change, this::winner);
        StringBuilder columns =
                new StringBuilder("id INT NOT NULL, v INT, s" + source.renames + " INT");
        for (int i = 0; i < source.addedColumns; i++) {
            columns.append(", c").append(i).append(" INT");
        }
        GenericRowData row =
                new GenericRowData(
                        change.deletes ? RowKind.DELETE : RowKind.INSERT, 3 + source.addedColumns);
        row.setField(0, id);
        row.setField(1, change.v);
        row.setField(2, change.serial);
        return SyncEvent.row(
                ShopFixture.source(name),
                SourceSchema.of(
                        TestTables.rowType(columns.toString()), keyed ? List.of("id") : List.of()),
                row);
    }

    private Change winner(Change stored, Change next) {
        return switch (rule) {
            case REPLACE -> next;
            case FIRST -> stored.deletes || next.deletes ? next : stored;
            case ORDERED -> next.v >= stored.v ? next : stored;
        };
    }

    void assertMirroredIn(Path warehouse, SyncSpec spec) {
        for (String name : TABLES) {
            if (sources.containsKey(name)) {
                assertThat(TestTables.open(warehouse.resolve("shop.db/" + name)).rows())
                        .as(name)
                        .map(row -> row.getField(2))
                        .containsExactlyInAnyOrderElementsOf(serialsOf(name));
            } else {
                assertThat(spec.directory().find("shop", name)).isEmpty();
            }
        }
        TableName strays = spec.names().strays();
        assertThat(
                        rowsIn(warehouse.resolve(strays.database() + ".db").resolve(strays.table()))
                                + rowsIn(warehouse.resolve("shop.db/" + LOG + "/_deltaj/rejected")))
                .isEqualTo(badEvents);
    }

    private static int rowsIn(Path table) {
        return Files.exists(table.resolve("_delta_log")) ? TestTables.open(table).rows().size() : 0;
    }

    /** Returns the third column of each row, which is the number of the event that put it. */
    private List<Integer> serialsOf(String table) {
        return sources.get(table).byId.values().stream()
                .filter(change -> !change.deletes)
                .map(Change::serial)
                .toList();
    }
}
