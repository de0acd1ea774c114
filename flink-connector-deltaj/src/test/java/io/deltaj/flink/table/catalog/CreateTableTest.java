package io.deltaj.flink.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.table.schema.TableOrigin;
import io.deltaj.flink.table.statement.CreateAsTargets;
import io.deltaj.testing.Await;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.future.UnknownStatement;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

class CreateTableTest {
    @TempDir Path warehouse;
    private Path folder;
    private Sql sql;

    @BeforeEach
    void open() {
        folder = warehouse.resolve("default.db/t");
        sql = Sql.batch(warehouse);
    }

    @ParameterizedTest
    @ValueSource(strings = {"false", "true"})
    void createTableAsIfNotExistsWritesItsRowsOnce(String atomic) {
        sql.set("table.rtas-ctas.atomicity-enabled", atomic);
        String statement =
                "CREATE TABLE IF NOT EXISTS t PARTITIONED BY (city) AS SELECT 1 AS id, 'Oslo' AS city";

        sql.run(statement);
        long version = TestTables.open(folder).snapshot().getVersion();
        sql.run(statement).run("CREATE TABLE IF NOT EXISTS t AS SELECT 'other' AS shape");

        assertThat(TestTables.open(folder).snapshot().getVersion()).isEqualTo(version);
        sql.run("INSERT INTO t VALUES (2, 'Rome')");
        assertThat(TestTables.open(folder).rows())
                .containsExactlyInAnyOrder(Row.of(1, "Oslo"), Row.of(2, "Rome"));
    }

    @Test
    void aFailedCreateTableAsIfNotExistsIsDoneByTheNextRun() {
        sql.run("CREATE TABLE source AS SELECT 'one' AS id");
        String statement =
                "CREATE TABLE IF NOT EXISTS t AS SELECT CAST(id AS INT) AS id FROM source";
        assertThat(sql.error(statement)).contains("'one'");

        sql.run("INSERT OVERWRITE source VALUES ('1')").run(statement);

        assertThat(TestTables.open(folder).rows()).containsExactly(Row.of(1));
    }

    @Test
    void anUnknownPartOfFlinkCannotPassOverAnExistingTable() {
        sql.run("CREATE TABLE t (id INT)");
        assertOnlyKnownCallersPassOver("CREATE TABLE IF NOT EXISTS t (id INT)");
        TableDescriptor same =
                TableDescriptor.forConnector("deltaj")
                        .schema(Schema.newBuilder().column("id", "INT").build())
                        .build();
        assertThatCode(() -> sql.tables().createTable("t", same, true)).doesNotThrowAnyException();

        sql.run("CREATE CATALOG compat WITH ('type' = 'delta-catalog')").run("USE CATALOG compat");
        assertOnlyKnownCallersPassOver(
                "CREATE TABLE IF NOT EXISTS t (id INT) WITH ('connector' = 'delta', 'table-path' = '%s')"
                        .formatted(folder));
    }

    private void assertOnlyKnownCallersPassOver(String statement) {
        var tables = (TableEnvironmentInternal) sql.tables();
        Operation create = tables.getParser().parse(statement).get(0);

        assertThatThrownBy(() -> UnknownStatement.run(() -> tables.executeInternal(create)))
                .rootCause()
                .hasMessageContaining("might add a query's rows");
        tables.executeInternal(create);
        sql.run(statement);
    }

    @Test
    void anInsertThatFlinkPlansOutsideItsStatementIsRefused() {
        ObjectPath name = new ObjectPath("default", "t");
        CatalogTable declared = CatalogTable.newBuilder().schema(Schema.derived()).build();
        CreateAsTargets targets = new CreateAsTargets();
        targets.remember(
                name,
                new ResolvedCatalogTable(declared, ResolvedSchema.of()),
                TableOrigin.REPLACEMENT);

        assertThatThrownBy(() -> targets.find(name))
                .hasMessageContaining("might add a query's rows");
        assertThat(targets.find(name)).isEmpty();
    }

    @Test
    void aStreamingCreateTableAsEndsAtOnceUnlessItIsRestored(@TempDir Path savepoints)
            throws Exception {
        Table source = TestTables.create(warehouse.resolve("default.db/source"), "id INT");
        source.append(Row.of(1));
        String statement =
                "CREATE TABLE IF NOT EXISTS t AS SELECT * FROM source /*+ OPTIONS('scan.poll-interval' = '20 ms') */";
        JobClient first = Sql.streaming(warehouse).start(statement);
        Await.untilAsserted(() -> assertThat(TestTables.open(folder).rows()).hasSize(1));
        String savepoint =
                first.stopWithSavepoint(false, savepoints.toString(), SavepointFormatType.CANONICAL)
                        .get();
        source.append(Row.of(2));

        Sql.streaming(warehouse).run(statement);
        assertThat(TestTables.open(folder).rows()).containsExactly(Row.of(1));

        JobClient restored =
                Sql.streaming(warehouse)
                        .set("execution.state-recovery.path", savepoint)
                        .start(statement);
        try {
            Await.untilAsserted(
                    () ->
                            assertThat(TestTables.open(folder).rows())
                                    .containsExactlyInAnyOrder(Row.of(1), Row.of(2)));
        } finally {
            restored.cancel().get();
        }
    }

    @Test
    void aWrittenPathIsHonouredOrRefusedAndNeverDropped() {
        sql.run("CREATE TABLE t (id INT) WITH ('path' = '%s/')", folder);
        String shown = sql.rows("SHOW CREATE TABLE t").get(0);

        for (String statement :
                List.of(
                        "CREATE TABLE u (id INT) WITH ('path' = '" + folder + "')",
                        "CREATE TABLE u (id INT) WITH ('path' = '" + folder + "2')",
                        "CREATE TABLE u WITH ('path' = '" + folder + "') LIKE t",
                        "CREATE TABLE u WITH ('path' = '" + folder + "') AS SELECT * FROM t",
                        shown.replace("`t`", "`u`"))) {
            assertThat(sql.error(statement)).as(statement).contains("cannot register");
        }
        assertThat(sql.rows("SHOW TABLES")).containsExactly("t");
    }

    @Test
    void likeCopiesAnyTableOfACatalogIntoAFolderOfItsOwn(@TempDir Path outside) {
        TestTables.create(outside, "id INT").append(Row.of(1));

        sql.run("CREATE TABLE t LIKE delta.`%s`", outside)
                .run("CREATE TABLE IF NOT EXISTS t LIKE t");

        assertThat(TestTables.open(folder).rows()).isEmpty();
    }

    @Test
    void ifNotExistsPassesOverATableThatBreaksTheRulesForNewOnes() {
        new RawLog(folder).create(Map.of("delta.logRetentionDuration", "interval 1 days"));
        String definition = "(id INT) WITH ('delta.logRetentionDuration' = 'interval 1 days')";

        sql.run("CREATE TABLE IF NOT EXISTS t " + definition);

        assertThat(TestTables.open(folder).snapshot().getVersion()).isZero();
        assertThat(sql.error("CREATE TABLE IF NOT EXISTS u " + definition))
                .contains("delta.logRetentionDuration");
    }

    @Test
    void aPropertyMayBeTypedInAnyLetterCase() {
        sql.run(
                        "CREATE TABLE t (id INT) WITH ('DELTA.checkpointinterval' = '7', 'Delta.Constraints.c' = 'id > 0')")
                .run(
                        "ALTER TABLE t SET ('DELTA.CHECKPOINTINTERVAL' = '8', 'DELTA.APPENDONLY' = 'true')")
                .run("ALTER TABLE t RESET ('Delta.AppendOnly')");

        assertThat(TestTables.open(folder).snapshot().getMetadata().configuration())
                .isEqualTo(
                        Map.of("delta.checkpointInterval", "8", "delta.constraints.c", "id > 0"));
        assertThat(
                        sql.error(
                                "INSERT INTO t /*+ OPTIONS('DELTA.appendOnly' = 'true') */ VALUES (1)"))
                .contains("is not set");
    }
}
