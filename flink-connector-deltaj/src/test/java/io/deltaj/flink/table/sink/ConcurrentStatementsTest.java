package io.deltaj.flink.table.sink;

import static io.deltaj.testing.TestTables.row;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Another writer commits between a statement's read and its commit. */
class ConcurrentStatementsTest {
    private final FaultyStorage store = new FaultyStorage();
    private Table table;
    private Sql sql;

    @BeforeEach
    void createTable(@TempDir Path folder) {
        table =
                TestTables.create(
                        folder.resolve("t"), "id INT, colour STRING", TestTables.DELETION_VECTORS);
        table.append(Row.of(1, "black"), Row.of(5, "grey"));
        table.append(Row.of(2, "white"), Row.of(6, "grey"));
        String declare =
                "CREATE TEMPORARY TABLE %s (id INT, colour STRING) WITH ('connector' = 'deltaj', 'path' = '%s')";
        sql =
                Sql.batch(folder.resolve("lake"))
                        .run(declare, "t", store.path(folder.resolve("t")))
                        .run(declare, "rival", table.path());
    }

    @AfterEach
    void awaitMaintenance() {
        table.log().awaitMaintenance();
    }

    @Test
    void updatesThatTurnEachOthersConditionTrueDoNotBothCommit() {
        CompletableFuture<Void> atCommit = new CompletableFuture<>();
        CompletableFuture<Void> rivalDone = new CompletableFuture<>();
        beforeTheCommit(
                () -> {
                    atCommit.complete(null);
                    rivalDone.join();
                });
        JobClient first = sql.start("UPDATE t SET colour = 'white' WHERE colour = 'black'");
        try {
            Await.until("the first UPDATE is about to commit", atCommit::isDone);
            sql.run("UPDATE rival SET colour = 'black' WHERE colour = 'white'");
        } finally {
            rivalDone.complete(null);
        }

        assertThatThrownBy(first.getJobExecutionResult()::get)
                .hasStackTraceContaining("should have read");
        assertThat(table.rows()).contains(Row.of(1, "black"), Row.of(2, "black"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"colour = 'black'", "REVERSE(colour) = 'kcalb'"})
    void deleteConflictsWithAnUpsertOfARowThatItWouldMatch(String condition) {
        beforeTheCommit(() -> upsert(row(2, "black")));

        assertThat(sql.error("DELETE FROM t WHERE " + condition)).contains("should have read");

        assertThat(table.rows()).hasSize(4);
    }

    @Test
    void deleteCommitsBesideUpsertsOfOtherRowsAndBlindAppends() {
        beforeTheCommit(
                () -> {
                    // The statistics of this file span the deleted key.
                    upsert(row(0, "red"), row(5, "red"), row(6, "red"));
                    table.append(Row.of(1, "blue"));
                });

        sql.run("DELETE FROM t WHERE id = 1");

        assertThat(table.rows())
                .containsExactlyInAnyOrder(
                        Row.of(0, "red"),
                        Row.of(1, "blue"),
                        Row.of(2, "white"),
                        Row.of(5, "red"),
                        Row.of(6, "red"));
    }

    @Test
    void subqueryOnTheSameTableConflictsWithTheLossOfARowThatItRead() {
        beforeTheCommit(() -> table.delete(row -> row.getField(0).equals(2)));

        assertThat(
                        sql.error(
                                "DELETE FROM t WHERE id = 1 AND EXISTS (SELECT * FROM t WHERE id = 2)"))
                .contains("Conflict on table");

        assertThat(table.rows()).contains(Row.of(1, "black"));
    }

    @Test
    void rowThatARestoreBringsBackIsAConflict() {
        table.delete(row -> row.getField(0).equals(6));
        AddFile marked =
                table.files().stream()
                        .filter(file -> file.deletionVector() != null)
                        .findFirst()
                        .orElseThrow();
        beforeTheCommit(
                () ->
                        table.commit(
                                "RESTORE",
                                List.of(marked.remove(0, true), marked.withDeletionVector(null))));

        assertThat(sql.error("DELETE FROM t WHERE colour = 'grey'")).contains("should have read");
    }

    @Test
    void deleteFollowsItsRowsThroughCompactionsAndUpserts() {
        table.append(Row.of(7, "grey"), Row.of(7, "grey"));
        beforeTheCommit(
                () -> {
                    // Equal to two matched rows, but later than the statement.
                    table.append(Row.of(7, "grey"));
                    compact();
                    upsert(row(1, "red"));
                    compact();
                    upsert(row(2, "blue"));
                });

        sql.run("DELETE FROM t WHERE colour = 'grey'");

        assertThat(table.rows())
                .containsExactlyInAnyOrder(Row.of(1, "red"), Row.of(2, "blue"), Row.of(7, "grey"));
    }

    @Test
    void nestedRowsAreFollowedWithPartitionsColumnMappingAndTheChangeFeed(@TempDir Path folder) {
        String name = "delta.`" + store.path(folder) + "`";
        sql.run(
                """
        CREATE TABLE %s (id INT, tags MAP<STRING, ARRAY<STRING>>, place ROW<zip INT, code BYTES>, city STRING)
        PARTITIONED BY (city) WITH ('delta.enableDeletionVectors' = 'true',
          'delta.columnMapping.mode' = 'name', 'delta.enableChangeDataFeed' = 'true')
        """,
                name);
        table = TestTables.open(folder);
        for (int id = 1; id <= 4; id++) {
            String[] tags = {"long".repeat(10 - id), null};
            table.append(
                    Row.of(
                            id,
                            Map.of("tags", tags),
                            Row.of(id, new byte[id]),
                            id == 4 ? "Rome" : "Oslo"));
        }
        beforeTheCommit(this::compact);

        sql.run("DELETE FROM %s WHERE MOD(id, 2) = 0", name);

        assertThat(table.rows()).extracting(row -> row.getField(0)).containsExactlyInAnyOrder(1, 3);
        assertThat(
                        sql.rows(
                                "SELECT id FROM delta.`%s$changes` WHERE _change_type = 'delete'",
                                folder))
                .containsExactly("2", "4");
    }

    @Test
    void updateFollowsItsRowThroughACompaction() {
        beforeTheCommit(this::compact);

        sql.run("UPDATE t SET colour = 'red' WHERE id = 5");

        assertThat(table.rows())
                .containsExactlyInAnyOrder(
                        Row.of(1, "black"),
                        Row.of(2, "white"),
                        Row.of(5, "red"),
                        Row.of(6, "grey"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowThatWasDeletedBeforeOrAfterACompactionIsAConflict(boolean before) {
        beforeTheCommit(
                () -> {
                    if (!before) {
                        compact();
                    }
                    table.delete(Row.of(5, "grey")::equals);
                    compact();
                });

        assertThat(sql.error("UPDATE t SET colour = 'red' WHERE id = 5"))
                .contains("Conflict on table");
        assertThat(table.rows())
                .containsExactlyInAnyOrder(
                        Row.of(1, "black"), Row.of(2, "white"), Row.of(6, "grey"));
    }

    /** Reverses the rows too, as a compaction of another engine may. */
    private void compact() {
        List<Row> rows = new ArrayList<>(table.rows());
        Collections.reverse(rows);
        List<Action> actions = new ArrayList<>();
        table.files().forEach(file -> actions.add(file.remove(0, false)));
        table.write(rows).forEach(file -> actions.add(file.withDataChange(false)));
        table.commit("OPTIMIZE", actions);
    }

    private void beforeTheCommit(Runnable rival) {
        store.before(
                FaultyStorage.once(FaultyStorage.Op.PUT_IF_ABSENT, ".json", call -> rival.run()));
    }

    private void upsert(RowData... rows) {
        DeltaSink sink =
                DeltaSink.builder(table.path(), table.rowType())
                        .primaryKey("id")
                        .autoCompact(false)
                        .build();
        try (SinkHarness job = SinkHarness.batch(sink)) {
            job.start(1).write(rows).endInput();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
