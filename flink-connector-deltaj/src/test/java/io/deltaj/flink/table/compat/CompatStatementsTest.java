package io.deltaj.flink.table.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.action.AddFile;
import io.deltaj.testing.Await;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.api.PlanReference;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;

class CompatStatementsTest {
    @TempDir Path warehouse;
    private Path folder;
    private Sql sql;

    @BeforeEach
    void open() {
        folder = warehouse.resolve("default.db/t");
        sql = Sql.batch(warehouse);
    }

    private static final String KEYED = "(id INT PRIMARY KEY NOT ENFORCED, city STRING)";

    private void declare(Sql session, String name, String columns, String pathKey) {
        session.run(
                "CREATE TEMPORARY TABLE %s %s WITH ('connector' = 'delta', '%s' = '%s')",
                name, columns, pathKey, folder);
    }

    private Sql compatCatalog() {
        return Sql.batch(warehouse)
                .run("CREATE CATALOG compat WITH ('type' = 'delta-catalog')")
                .run("USE CATALOG compat");
    }

    @Test
    void noDeclarationBothRepeatsItsKeyAndLetsQueriesRelyOnIt() {
        Table table = TestTables.create(folder, "id INT NOT NULL, city STRING");
        table.append(Row.of(1, "Oslo"));
        declare(sql, "v3", KEYED, "table-path");
        declare(sql, "v4", KEYED, "table_path");

        assertThat(sql.rows("SELECT * FROM v3")).containsExactly("1, Oslo");
        assertThat(sql.error("INSERT INTO v3 VALUES (1, 'Rome')"))
                .contains("'write.mode' = 'upsert'", "remove the PRIMARY KEY");

        sql.run("INSERT INTO v4 VALUES (1, 'Rome')");
        assertThat(TestTables.open(folder).rows()).hasSize(2);
        assertThat(sql.error("SELECT id, COUNT(*) FROM v4 GROUP BY id"))
                .contains("'write.mode' = 'upsert'", "remove the PRIMARY KEY");
    }

    @Test
    void aReleasedPlanRunsWithKeysThatANewPlanCannotHave() throws Exception {
        TestTables.create(folder, "id INT NOT NULL, city STRING").append(Row.of(1, "Oslo"));
        Sql stream = Sql.streaming(warehouse);
        declare(stream, "v4", KEYED, "table_path");
        folder = folder.resolveSibling("copy");
        Table copy = TestTables.create(folder, "id INT NOT NULL, city STRING");
        copy.append(Row.of(2, "Rome"));
        declare(stream, "v3", KEYED, "table-path");

        stream.tables()
                .executePlan(
                        PlanReference.fromFile(
                                "src/test/resources/plans/delta-key-without-write-mode.json"))
                .await();

        assertThat(copy.rows()).containsExactlyInAnyOrder(Row.of(1, "Oslo"), Row.of(2, "Rome"));
        assertThatThrownBy(
                        () -> stream.tables().compilePlanSql("INSERT INTO v3 VALUES (3, 'Bern')"))
                .hasStackTraceContaining("remove the PRIMARY KEY");
    }

    @Test
    void aKeyThatTheTableStoresNeedsNoWriteMode() {
        sql.run("CREATE TABLE t %s", KEYED);
        declare(sql, "v3", KEYED, "table-path");
        declare(sql, "v4", KEYED, "table_path");

        sql.run("INSERT INTO v3 VALUES (1, 'Oslo')").run("INSERT INTO v4 VALUES (1, 'Rome')");

        assertThat(sql.rows("SELECT * FROM v4")).containsExactly("1, Rome");
    }

    @Test
    void aLookupJoinSeesLaterCommitsInTheDefaultMode() {
        Table cities = TestTables.create(folder, "id INT NOT NULL, city STRING");
        cities.append(Row.of(1, "Oslo"));
        Sql stream = Sql.streaming(warehouse);
        declare(stream, "cities", KEYED, "table-path");
        stream.run(
                "CREATE TEMPORARY TABLE facts (n INT, now AS PROCTIME()) WITH ('connector' = 'datagen', 'rows-per-second' = '50', 'fields.n.min' = '1', 'fields.n.max' = '2')");

        try (Sql.Running query =
                stream.follow(
                        """
                        SELECT city FROM facts
                        LEFT JOIN cities /*+ OPTIONS('updateCheckIntervalMillis' = '20') */
                        FOR SYSTEM_TIME AS OF facts.now ON n = id
                        """)) {
            Await.until("the first version", () -> query.take(10).contains("Oslo"));
            cities.append(Row.of(2, "Rome"));
            Await.until("the later commit", () -> query.take(10).contains("Rome"));
        }
    }

    @Test
    void aPartitionTimeOfVersion3StaysOnItsUtcClockInAnySession() {
        Table table = TestTables.create(folder, "id INT, placed TIMESTAMP_LTZ(6)", "placed");
        AddFile file = table.write(List.of(Row.of(1, Instant.EPOCH))).get(0);
        Map<String, String> partition = Map.of("placed", "2025-02-01 08:00:00");
        table.commit("WRITE", List.of(AddFile.of(file.path(), partition, file.size(), 0)));
        declare(sql, "t", "(id INT, placed TIMESTAMP(3))", "table-path");

        assertThat(sql.set("table.local-time-zone", "Europe/Oslo").rows("SELECT * FROM t"))
                .containsExactly("1, 2025-02-01T08:00");
    }

    @Test
    void aQueryThatCreatesATableNeverAddsToAnExistingOne() {
        String as =
                "t WITH ('connector' = 'delta', 'table-path' = '%s') AS SELECT 1 AS id"
                        .formatted(folder);
        Sql first = compatCatalog().run("CREATE TABLE IF NOT EXISTS " + as);

        first.run("CREATE TABLE IF NOT EXISTS " + as);
        compatCatalog().run("CREATE TABLE IF NOT EXISTS " + as);
        assertThat(first.error("REPLACE TABLE " + as)).contains("INSERT OVERWRITE");
        assertThat(compatCatalog().error("CREATE TABLE " + as)).contains("INSERT OVERWRITE");
        assertThat(compatCatalog().error("CREATE OR REPLACE TABLE " + as))
                .contains("INSERT OVERWRITE");

        assertThat(first.rows("SELECT * FROM t")).containsExactly("1");
    }
}
