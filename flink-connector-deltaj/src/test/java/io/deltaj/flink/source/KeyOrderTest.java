package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.changeFile;
import static io.deltaj.flink.source.Fixtures.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.log.action.Action;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/** A changelog keeps each key's order, however a version's changes are spread over files. */
class KeyOrderTest {
    private static final String COLUMNS = "id INT NOT NULL, v INT";
    private static final int KEYS = 40;

    @TempDir static Path folder;
    private static Table table;

    @BeforeAll
    static void writeWithFourWritersAndThenByHand() throws Exception {
        Map<String, String> properties = new HashMap<>(TestTables.DELETION_VECTORS);
        properties.put(People.CHANGE_FEED, "true");
        table = TestTables.create(folder, COLUMNS, properties);
        upsert();
        updateWithAFileForEachImage();
    }

    private static void upsert() throws Exception {
        DeltaSink sink = DeltaSink.builder(table.path(), table.rowType()).primaryKey("id").build();
        Random random = new Random(1);
        try (SinkHarness job = SinkHarness.streaming(sink)) {
            job.start(4);
            for (int value = 1; value <= 5 * KEYS; value++) {
                RowKind kind = random.nextInt(5) == 0 ? RowKind.DELETE : RowKind.UPDATE_AFTER;
                job.write(People.change(kind, random.nextInt(KEYS), value));
                if (value % KEYS == 0) {
                    job.checkpoint();
                }
            }
        }
    }

    /** The files' names are random, so some post-images sort before their pre-images. */
    private static void updateWithAFileForEachImage() throws IOException {
        List<Row> updated = new ArrayList<>();
        List<Action> actions = new ArrayList<>();
        for (Row old : table.rows()) {
            int id = old.getFieldAs(0);
            updated.add(Row.of(id, -1));
            Row before = Row.ofKind(RowKind.UPDATE_BEFORE, id, old.getField(1));
            actions.addAll(changeFile(table, List.of(before)));
            actions.addAll(changeFile(table, List.of(Row.ofKind(RowKind.UPDATE_AFTER, id, -1))));
        }
        Collections.shuffle(actions, new Random(1));
        actions.addAll(rewrite(table, updated, true));
        table.commit("MERGE", actions);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ", PRIMARY KEY (id) NOT ENFORCED"})
    void eachPreImageIsTheKeysRowAndComesBeforeItsPostImage(String key, @TempDir Path warehouse) {
        List<Row> changelog =
                Sql.streaming(warehouse)
                        .set("parallelism.default", "4")
                        .run(
                                "CREATE TEMPORARY TABLE t (%s%s) WITH ('connector' = 'deltaj', 'path' = '%s', 'scan.changes' = 'changelog', 'scan.start-version' = '1', 'scan.end-version' = '%s', 'scan.split-size' = '1 b')",
                                COLUMNS, key, folder, table.snapshot().getVersion())
                        .collect("SELECT * FROM t");

        Map<Object, Object> values = new HashMap<>();
        Set<Object> updating = new HashSet<>();
        for (Row change : changelog) {
            Object id = change.getField(0);
            RowKind kind = change.getKind();
            assertThat(updating.remove(id))
                    .as("%s", change)
                    .isEqualTo(kind == RowKind.UPDATE_AFTER);
            if (kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER) {
                assertThat(values.put(id, change.getField(1))).as("%s", change).isNull();
            } else {
                assertThat(values.remove(id)).as("%s", change).isEqualTo(change.getField(1));
            }
            if (kind == RowKind.UPDATE_BEFORE) {
                updating.add(id);
            }
        }
        assertThat(updating).isEmpty();
        assertThat(changelog)
                .filteredOn(change -> change.getKind() == RowKind.UPDATE_BEFORE)
                .hasSizeGreaterThan(2 * KEYS);
        assertThat(values.entrySet().stream().map(row -> Row.of(row.getKey(), row.getValue())))
                .containsExactlyInAnyOrderElementsOf(table.rows());
    }
}
