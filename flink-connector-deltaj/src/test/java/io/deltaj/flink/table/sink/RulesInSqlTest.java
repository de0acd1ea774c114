package io.deltaj.flink.table.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.DeltaSinkBuilder;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

import java.util.List;

/** Each merge rule on a table with partitions, column mapping and a change feed. */
class RulesInSqlTest extends RulesFixture {
    private Sql create(String rule) {
        return Sql.batch(warehouse)
                .run(
                        """
                        CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, `Event Time` INT, p STRING, a STRING NOT NULL)
                        PARTITIONED BY (p)
                        WITH ('delta.columnMapping.mode' = 'name', 'delta.enableChangeDataFeed' = 'true', %s)
                        """,
                        rule);
    }

    private List<String> lastChanges(Sql sql) {
        return sql.rows(
                "SELECT _change_type, id, a FROM `t$changes` /*+ OPTIONS('scan.start-version' = '%d') */",
                table().snapshot().getVersion());
    }

    @Test
    void theGreatestOrderWinsAndAFlagDeletes() {
        Sql sql = create("'sink.order-by' = ' `event time` ', 'sink.delete-when' = 'P = ''gone'''");
        sql.run(
                "INSERT INTO t VALUES (1, 5, 'x', 'new'), (1, 4, 'y', 'old'), (2, 1, 'x', 'two'), (3, 1, 'x', 'three')");
        sql.run(
                "INSERT INTO t VALUES (1, 3, 'y', 'older'), (2, 2, 'y', 'moved'), (3, 7, 'gone', CAST(NULL AS STRING))");
        assertThat(lastChanges(sql))
                .containsExactly(
                        "delete, 3, three",
                        "update_postimage, 2, moved",
                        "update_preimage, 2, two");

        long version = table().snapshot().getVersion();
        sql.run("INSERT INTO t VALUES (3, 6, 'x', 'late')");
        assertThat(table().snapshot().getVersion()).isEqualTo(version);

        sql.run(
                "INSERT INTO t /*+ OPTIONS('sink.order-by' = '', 'sink.delete-when' = ' ') */ VALUES (1, 0, 'gone', 'forced')");
        assertThat(rows()).containsExactly("1, 0, gone, forced", "2, 2, y, moved");
    }

    @Test
    void aDeclarationByPathAndTheBuilderFollowTheStoredRuleUnlessTheyGiveAnother()
            throws Exception {
        Sql sql =
                create(
                        "'sink.order-by' = '`Event Time`', 'sink.merge' = 'partial', 'sink.delete-when' = 'p = ''gone'''");
        table().append(
                        Row.of(1, 5, "x", "kept"),
                        Row.of(2, 5, "x", "kept"),
                        Row.of(3, 5, "x", "kept"));
        sql.run(
                "CREATE TEMPORARY TABLE narrow (id INT, `Event Time` INT, p STRING) WITH ('connector' = 'deltaj', 'path' = '%s')",
                folder());

        sql.run("INSERT INTO narrow VALUES (1, 6, 'y'), (2, 4, 'y'), (3, 6, 'gone')");
        DeltaSinkBuilder sink =
                DeltaSink.builder(folder().toString(), TestTables.rowType("id INT, p STRING"));

        assertThatThrownBy(sink::build)
                .hasMessageContainingAll("`Event Time`", "Add it to the input", "empty value");
        assertThat(rows()).containsExactly("1, 6, y, kept", "2, 5, x, kept");
        try (SinkHarness job = SinkHarness.batch(sink.orderBy().build())) {
            job.start(1).write(TestTables.row(2, "z")).endInput();
        }
        assertThat(rows()).containsExactly("1, 6, y, kept", "2, 5, z, kept");
    }

    @Test
    void partialRowsKeepTheirPartitionAndMayBringANewColumn() {
        Sql sql = create("'sink.merge' = 'PARTIAL'");
        table().append(Row.of(1, 1, "x", "kept"));
        sql.run(
                """
                CREATE TEMPORARY TABLE wider (id INT PRIMARY KEY NOT ENFORCED, b INT) WITH (
                  'connector' = 'deltaj', 'path' = '%s', 'sink.merge' = 'partial', 'sink.schema-evolution' = 'merge')
                """,
                folder());

        sql.run("INSERT INTO wider VALUES (1, 9)");
        sql.run(
                "INSERT INTO t VALUES (1, 2, CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS INT))");

        assertThat(rows()).containsExactly("1, 2, x, kept, 9");
        assertThat(lastChanges(sql))
                .containsExactly("update_postimage, 1, kept", "update_preimage, 1, kept");
    }

    @Test
    void theLowestOrderIsFirst() {
        Sql sql = create("'sink.merge' = 'first', 'sink.order-by' = '`Event Time`,a'");
        table().append(Row.of(1, 5, "x", "stored"), Row.of(2, 5, "x", "stored"));

        sql.run("INSERT INTO t VALUES (1, 6, 'x', 'later'), (2, 4, 'y', 'b'), (2, 4, 'y', 'a')");

        assertThat(rows()).containsExactly("1, 5, x, stored", "2, 4, y, a");
        assertThat(lastChanges(sql))
                .containsExactly("update_postimage, 2, a", "update_preimage, 2, stored");
    }

    @Test
    void aFlagNeedNotBeAColumnOfTheTable() {
        Sql sql =
                Sql.streaming(warehouse)
                        .run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, a STRING NOT NULL)");
        table().append(Row.of(1, "x"));

        sql.run(
                        "CREATE TEMPORARY TABLE events (op STRING) WITH ('sink.delete-when' = 'op IN (\"d\", \"D\")') LIKE t")
                .run("INSERT INTO events VALUES (1, CAST(NULL AS STRING), 'd'), (2, 'y', 'c')");

        assertThat(rows()).containsExactly("2, y");
    }

    @Test
    void statementsOnStoredRowsIgnoreTheRules() {
        Sql sql =
                create(
                        "'sink.merge' = 'first', 'sink.order-by' = '`Event Time`', 'sink.delete-when' = 'a = ''d''',"
                                + " 'sink.on-bad-row' = 'reject', 'delta.constraints.good' = 'a <> ''bad'''");
        table().append(Row.of(1, 1, "x", "one"), Row.of(2, 1, "x", "two"));

        sql.run("UPDATE t SET a = 'd', `Event Time` = 9 WHERE id = 1")
                .run("DELETE FROM t WHERE id = 2");
        assertThat(sql.error("UPDATE t SET a = 'bad'"))
                .contains("good")
                .doesNotContain("sink.on-bad-row");
        sql.run("CALL sys.optimize(table_name => 't')");
        assertThat(rows()).containsExactly("1, 9, x, d");

        sql.run("TRUNCATE TABLE t");
        assertThat(rows()).isEmpty();
    }

    @Test
    void createTableAsAppliesTheRuleAmongItsRows() {
        Sql.batch(warehouse)
                .run(
                        """
                        CREATE TABLE t (PRIMARY KEY (id) NOT ENFORCED)
                        WITH ('sink.order-by' = 'v', 'sink.on-bad-row' = 'reject', 'delta.constraints.small' = 'v < 9')
                        AS SELECT * FROM (VALUES (1, 2), (1, 1), (1, 9)) AS s (id, v)
                        """);

        assertThat(rows()).containsExactly("1, 2");
        assertThat(rejected()).containsExactly("+I {\"id\":1,\"v\":9}");
    }
}
