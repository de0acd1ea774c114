package io.deltaj.flink.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.AlterTable;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.List;

class StoredRuleTest {
    private static final String COLUMNS =
            "id INT PRIMARY KEY NOT ENFORCED, v INT, w INT, op STRING, tags ARRAY<INT>, r ROW<gone BOOLEAN, x INT>";
    private static final String MAPPED = "'delta.columnMapping.mode' = 'name'";

    @TempDir Path warehouse;
    private Sql sql;

    @BeforeEach
    void open() {
        sql = Sql.batch(warehouse);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            textBlock =
                    """
                    'sink.order-by' = 'version'       | `version`
                    'sink.order-by' = 'tags'          | has no order
                    'sink.order-by' = 'v DESC'        | ASC or DESC
                    'sink.order-by' = 'v; w'          | commas
                    'sink.order-by' = 'r.x'           | top-level
                    'sink.delete-when' = 'op = '      | cannot be used
                    'sink.delete-when' = 'kind = 1'   | `kind`
                    'sink.delete-when' = 'op = d'     | cannot be used
                    'sink.delete-when' = 'v'          | cannot be used
                    'sink.delete-when' = 'v = 1;'     | Found ';'
                    'sink.merge' = 'partial-update'   | Give one of
                    'sink.on-bad-row' = 'skip'        | Give one of
                    'sink.order-retention' = '1 week' | is not valid
                    """)
    void aRuleThatCannotWorkIsNeverStored(String option, String cause) {
        assertThat(sql.error("CREATE TABLE t (%s) WITH (%s)", COLUMNS, option)).contains(cause);
        sql.run("CREATE TABLE t (%s)", COLUMNS);
        assertThat(sql.error("ALTER TABLE t SET (%s)", option)).contains(cause);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'sink.order-by' = 'V , `w`'",
                "'sink.order-by' = '\n  v,\r\n  w\n'",
                "'sink.order-by' = ''",
                "'sink.delete-when' = ' OP == ''d'' '",
                "'sink.delete-when' = '`op` = \"d\"'",
                "'sink.delete-when' = 'r.gone'",
                "'sink.merge' = 'Partial'",
                "'sink.on-bad-row' = 'REJECT'",
                "'sink.order-retention' = '30 days'"
            })
    void aRuleIsStoredAsPeopleTypeIt(String option) {
        sql.run("CREATE TABLE t (%s) WITH (%s)", COLUMNS, option);

        assertThat(sql.explain("INSERT INTO t SELECT * FROM t")).contains("Sink");
    }

    @Test
    void aRuleNeedsAKeyButRejectingDoesNot() {
        sql.run("CREATE TABLE t (id INT) WITH ('sink.on-bad-row' = 'reject')");

        assertThat(sql.error("ALTER TABLE t SET ('sink.merge' = 'first')")).contains("primary key");
        assertThat(sql.error("CREATE TABLE u WITH ('sink.order-by' = 'id') AS SELECT * FROM t"))
                .contains("primary key");
        assertThat(sql.rows("SHOW TABLES")).containsExactly("t");
    }

    @Test
    void whatARuleNamesStaysUntilTheRuleGoes() throws Exception {
        sql.run(
                "CREATE TABLE t (%s) WITH (%s, 'sink.order-by' = 'v', 'sink.delete-when' = 'op = ''d'' OR r.gone')",
                COLUMNS, MAPPED);
        for (String change :
                List.of(
                        "RENAME v TO x",
                        "DROP v",
                        "RENAME op TO x",
                        "MODIFY r ROW<x INT>",
                        "DROP PRIMARY KEY")) {
            assertThat(sql.error("ALTER TABLE t " + change))
                    .as(change)
                    .contains("stored merge rule", "RESET");
        }
        var catalog = sql.tables().getCatalog("lake").orElseThrow();
        var name = new ObjectPath("default", "t");
        var definition =
                new ResolvedCatalogTable(
                        (CatalogTable) catalog.getTable(name),
                        sql.tables().from("t").getResolvedSchema());
        List<TableChange> swap = List.of(rename("v", "x"), rename("w", "v"), rename("x", "w"));
        assertThatThrownBy(() -> catalog.alterTable(name, definition, swap, false))
                .hasMessageContaining("stored merge rule");

        sql.run("ALTER TABLE t RENAME id TO number_")
                .run("ALTER TABLE t DROP w")
                .run("ALTER TABLE t RESET ('sink.order-by')")
                .run("ALTER TABLE t RENAME v TO x");
    }

    @Test
    void aRuleThatAnotherEngineBrokeStopsInsertsUntilItIsMended() {
        sql.run("CREATE TABLE t (%s) WITH (%s, 'sink.order-by' = 'v')", COLUMNS, MAPPED);
        new AlterTable(TestTables.open(warehouse.resolve("default.db/t")).log())
                .renameColumn(List.of("v"), "x")
                .commit();
        String insert = "INSERT INTO t SELECT * FROM t";
        assertThat(sql.error(insert)).contains("'sink.order-by' names `v`");

        sql.run("ALTER TABLE t DROP w").run("ALTER TABLE t SET ('sink.order-by' = 'x')");

        assertThat(sql.explain(insert)).contains("Sink");
    }

    private static TableChange rename(String from, String to) {
        return TableChange.modifyColumnName(Column.physical(from, DataTypes.INT()), to);
    }
}
