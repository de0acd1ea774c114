package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.changeFile;
import static io.deltaj.flink.source.Fixtures.rewrite;

import static org.apache.flink.types.RowKind.UPDATE_AFTER;
import static org.apache.flink.types.RowKind.UPDATE_BEFORE;
import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.Action;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Delta knows no keys, so another engine's UPDATE may change the one that Flink was told of. */
class KeyChangesTest {
    private static final String CHANGELOG =
            "t /*+ OPTIONS('scan.changes' = 'changelog', 'scan.start-version' = '%s',"
                    + " 'scan.end-version' = '2') */";

    @TempDir Path warehouse;
    private Sql sql;

    @BeforeEach
    void updateOneKeyAndOneValue() throws IOException {
        sql =
                Sql.streaming(warehouse)
                        .run(
                                "CREATE TABLE t (amount INT, shop STRING, id INT, PRIMARY KEY (id,"
                                        + " shop) NOT ENFORCED) WITH ('delta.enableChangeDataFeed' ="
                                        + " 'true')");
        Table table = TestTables.open(warehouse.resolve("default.db/t"));
        table.append(Row.of(10, "a", 1), Row.of(20, "a", 2));
        List<Action> update = rewrite(table, List.of(Row.of(10, "b", 1), Row.of(21, "a", 2)), true);
        update.addAll(
                changeFile(
                        table,
                        List.of(
                                Row.ofKind(UPDATE_BEFORE, 10, "a", 1),
                                Row.ofKind(UPDATE_BEFORE, 20, "a", 2),
                                Row.ofKind(UPDATE_AFTER, 10, "b", 1),
                                Row.ofKind(UPDATE_AFTER, 21, "a", 2))));
        table.commit("UPDATE", update);
    }

    @Test
    void aSinkThatUpsertsLosesTheOldKey() {
        sql.run(
                        "CREATE TABLE mirror (amount INT, shop STRING, id INT, PRIMARY KEY (id, shop) NOT ENFORCED)")
                .run("INSERT INTO mirror SELECT * FROM " + CHANGELOG, 0);

        assertThat(Sql.batch(warehouse).rows("SELECT * FROM mirror"))
                .containsExactly("10, b, 1", "21, a, 2");
    }

    @Test
    void onlyAnUpdateThatLeavesItsKeyBecomesADelete() {
        assertThat(sql.collect("SELECT id, shop FROM " + CHANGELOG, 2).stream().map(Sql::text))
                .containsExactlyInAnyOrder("-D 1, a", "1, b", "-U 2, a", "+U 2, a")
                .containsSequence("-U 2, a", "+U 2, a");
    }
}
