package io.deltaj.flink.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.Operation;
import io.deltaj.log.OptimisticTransaction;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Under column mapping, the change feed shows the values of the rows that a replacement deletes.
 */
class FeedAcrossReplaceTest {
    private static final String FEED = "delta.enableChangeDataFeed";

    @TempDir Path warehouse;
    private Table table;
    private Sql sql;

    @BeforeEach
    void createTable() {
        table =
                TestTables.create(
                        warehouse.resolve("default.db/t"),
                        "id INT, items ARRAY<ROW<qty INT>>",
                        Map.of(FEED, "true", ColumnMapping.MODE_PROPERTY, "name"));
        table.append(Row.of(1, new Row[] {Row.of(10)}));
        sql = Sql.batch(warehouse);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "REPLACE TABLE t WITH ('delta.enableChangeDataFeed' = 'true') AS",
                "INSERT OVERWRITE w"
            })
    void columnsThatKeepNameAndTypeKeepTheirValues(String statement) {
        sql.run(
                "CREATE TEMPORARY TABLE w (extra STRING, id INT, items ARRAY<ROW<qty INT>>) WITH ('connector' = 'deltaj', 'path' = '%s', 'sink.schema-evolution' = 'overwrite')",
                table.path());

        sql.run(
                "%s SELECT NULLIF('x', '') AS extra, NULLIF(2, 0) AS id, CASE WHEN RAND() < 2 THEN ARRAY[CAST(ROW(20) AS ROW<qty INT>)] END AS items",
                statement);

        assertThat(
                        sql.rows(
                                "SELECT _change_type, id, items[1].qty, extra FROM `t$changes` /*+ OPTIONS('scan.start-version' = '2') */"))
                .containsExactly("delete, 1, 10, null", "insert, 2, 20, x");
    }

    @Test
    void aColumnGetsAnotherTypeOnlyWithTheFeedOff() {
        String replace = "REPLACE TABLE t WITH ('%s' = '%s') AS SELECT 'a' AS id";

        assertThat(sql.error(replace, FEED, true)).contains("`id`", "'" + FEED + "' = 'false'");
        assertThat(table.snapshot().getVersion()).isOne();
        sql.run(replace, FEED, false).run("ALTER TABLE t SET ('%s' = 'true')", FEED);

        assertThat(table.rows()).containsExactly(Row.of("a"));
    }

    @Test
    void aCallerOfTheLogCannotRemoveRowsAndRemapTheirColumns() {
        OptimisticTransaction replace = table.log().startTransaction();
        replace.updateMetadata(
                replace.metadata().withSchema(ColumnMapping.strip(replace.metadata().schema())));

        assertThatThrownBy(
                        () ->
                                replace.commit(
                                        List.of(table.files().get(0).remove(1, true)),
                                        Operation.of("REPLACE TABLE")))
                .hasMessageContaining("nulls for the deleted rows");
    }
}
