package io.deltaj.flink.table.merge;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.Operation;
import io.deltaj.log.Transaction;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Which files a MERGE reads, and what follows if another writer commits before it does. */
class ConcurrentMergeTest {
    private static final String IN_OSLO =
            MergeTest.call(
                    """
            MERGE INTO t USING (VALUES (1, 'Oslo'), (3, 'Oslo')) s (id, city) ON t.id = s.id AND t.city = 'Oslo'
            WHEN NOT MATCHED THEN INSERT *
            WHEN NOT MATCHED BY SOURCE AND city = 'Lima' THEN DELETE""");

    private final FaultyStorage store = new FaultyStorage();
    private Table table;
    private Sql sql;

    @BeforeEach
    void createTable(@TempDir Path lake) {
        sql =
                Sql.batch(lake)
                        .run(
                                "CREATE TABLE t (id INT, city STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (city)")
                        .run(
                                "CREATE CATALOG watched WITH ('type' = 'deltaj', 'warehouse' = '%s')",
                                store.path(lake))
                        .run("USE CATALOG watched");
        table = TestTables.open(lake.resolve("default.db/t"));
        table.append(Row.of(1, "Oslo"), Row.of(5, "Rome"), Row.of(6, "Lima"));
    }

    @Test
    void filesThatNoClauseNeedsAreNotReadAndMayChange() {
        beforeTheCommit(
                () -> {
                    table.delete(row -> row.getField(0).equals(5));
                    table.append(Row.of(7, "Oslo"));
                });
        // The commit is followed by another before the procedure can look for it.
        store.after(
                FaultyStorage.once(
                        FaultyStorage.Op.PUT_IF_ABSENT,
                        "4.json",
                        call -> table.append(Row.of(8, "Rome"))));

        assertThat(sql.rows(IN_OSLO)).containsExactly("1, 0, 1, 4");

        assertThat(table.ids()).containsExactly(1, 3, 7, 8);
        assertThat(store.takeCalls())
                .anyMatch(call -> call.is(FaultyStorage.Op.OPEN, "Lima"))
                .noneMatch(call -> call.is(FaultyStorage.Op.OPEN, "Rome"));
    }

    @Test
    void theLossOfARowThatWasOnlyReadIsAConflict() {
        beforeTheCommit(() -> table.delete(row -> row.getField(0).equals(1)));

        assertThat(sql.error(IN_OSLO)).contains("Conflict on table");
        assertThat(table.ids()).containsExactly(5, 6);
    }

    @Test
    void aRowThatAnotherMergeInsertsIsAConflict() {
        beforeTheCommit(
                () -> {
                    Transaction rival = Transaction.start(table.log());
                    rival.readWholeTable();
                    rival.commit(table.write(List.of(Row.of(4, "Oslo"))), Operation.of("MERGE"));
                });

        assertThat(sql.error(IN_OSLO)).contains("should have read");
    }

    @Test
    void aKeyThatArrivesOutsideTheConditionIsNotRepeated() {
        beforeTheCommit(() -> table.append(Row.of(3, "Rome")));

        assertThat(sql.error(IN_OSLO)).contains("primary key (id = 3)");
    }

    @Test
    void theTargetIsReadAtOneVersionWhenItIsItsOwnSource() {
        AtomicInteger ids = new AtomicInteger(100);
        Thread planner = Thread.currentThread();
        store.before(
                call -> {
                    if (Thread.currentThread() == planner
                            && call.path().contains(".json")
                            && ids.get() < 130
                            && ids.incrementAndGet() % 3 == 0) {
                        table.append(Row.of(ids.get(), "Kyiv"));
                    }
                });

        assertThat(
                        sql.rows(
                                        MergeTest.call(
                                                "MERGE INTO t USING (SELECT * FROM t) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE"))
                                .get(0))
                .startsWith("0, 0, 0, ");
        assertThat(table.ids()).contains(102, 105).doesNotHaveDuplicates();
    }

    @Test
    void tasksThatFailBeforeAndAfterTheCommitRepeatNoRow() {
        sql.set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.attempts", "2")
                .set("restart-strategy.fixed-delay.delay", "1 ms");
        AtomicInteger crashes = new AtomicInteger();
        FaultyStorage.Hook crash =
                call -> {
                    throw new AssertionError("Crash " + crashes.incrementAndGet());
                };
        store.after(FaultyStorage.once(FaultyStorage.Op.FINISH, ".parquet", crash))
                .after(FaultyStorage.once(FaultyStorage.Op.PUT_IF_ABSENT, "2.json", crash));

        assertThat(sql.rows(IN_OSLO)).containsExactly("1, 0, 1, 2");

        assertThat(crashes).hasValue(2);
        assertThat(table.ids()).containsExactly(1, 3, 5);
        assertThat(table.snapshot().getVersion()).isEqualTo(2);
    }

    private void beforeTheCommit(Runnable rival) {
        store.before(
                FaultyStorage.once(FaultyStorage.Op.PUT_IF_ABSENT, ".json", call -> rival.run()));
    }
}
