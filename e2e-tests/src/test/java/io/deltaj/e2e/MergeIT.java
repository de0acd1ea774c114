package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.e2e.harness.Deployment;
import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.harness.Spark;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Spark and deltaj run the same MERGE statements on equal tables, and must leave the same rows,
 * change feed and history. deltaj runs them with and without the newer table features.
 */
class MergeIT {
    private static final Map<String, String> PLAIN = Map.of("delta.enableChangeDataFeed", "true");
    private static final Map<String, String> MODERN =
            Map.of(
                    "delta.enableChangeDataFeed", "true",
                    "delta.enableDeletionVectors", "true",
                    "delta.enableRowTracking", "true",
                    "delta.columnMapping.mode", "name");

    private static final List<String> STATEMENTS =
            List.of(
                    """
            MERGE INTO {t} AS t USING (SELECT * FROM {s} WHERE batch = 1) AS s ON t.id = s.id
            WHEN MATCHED AND s.n < t.n THEN DELETE
            WHEN MATCHED AND NOT (s.city = t.city) THEN UPDATE SET *
            WHEN MATCHED THEN UPDATE SET n = t.n + s.n, place.zip = s.id
            WHEN NOT MATCHED AND n > 5 THEN INSERT *
            WHEN NOT MATCHED THEN INSERT (id, city) VALUES (id, 'new')
            WHEN NOT MATCHED BY SOURCE AND n > 70 THEN DELETE
            WHEN NOT MATCHED BY SOURCE AND city <> 'Oslo' THEN UPDATE SET n = NULL""",
                    """
            merge into {t} t using (select * from {s} where batch = 2) s on t.id <=> s.id and t.city <=> s.city
            when matched then update set T.N = coalesce(t.n, 0) + 1
            when not matched by target then insert *;""",
                    """
            MERGE INTO {t} t USING (SELECT * FROM {s} WHERE batch = 3) s ON t.id = s.id AND t.city = 'Oslo'
            WHEN NOT MATCHED THEN INSERT *""",
                    """
            MERGE INTO {t} t USING (SELECT * FROM {s} WHERE batch = 3) s ON t.id > s.id + 20 OR t.n = s.n
            WHEN MATCHED THEN DELETE""",
                    """
            MERGE INTO {t} t USING (SELECT city, MAX(n) AS most FROM {t} GROUP BY city) s
            ON t.city = s.city AND t.city IN ('Oslo', 'Rome') AND (t.n < most OR t.n IS NULL)
            WHEN MATCHED THEN UPDATE SET n = most, city = NULLIF(t.city, 'Rome')
            WHEN NOT MATCHED BY SOURCE AND city = 'new' AND id IS NULL THEN DELETE""",
                    """
            MERGE WITH SCHEMA EVOLUTION INTO {t} t USING (SELECT id, place, batch FROM {s} WHERE batch = 4) s ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET *
            WHEN NOT MATCHED THEN INSERT *""");

    /** Two source rows match the key 3, and only one of them meets the clause's condition. */
    private static final String AMBIGUOUS =
            "MERGE INTO {t} t USING {s} s ON t.id = s.id AND t.id = 3 WHEN MATCHED AND s.batch = 1 THEN DELETE";

    @TempDir Path folder;
    private Table source;

    @Test
    void bothEnginesMergeAlike() {
        source = createSource();
        Table sparks = createTarget("spark", PLAIN);
        List<Table> ours =
                List.of(createTarget("plain", PLAIN), createTarget("modern", MODERN, "city"));
        Sql flink = Sql.batch(folder.resolve("lake"));
        List<String> rowId = rowIdOf(3, ours.get(1));

        for (String statement : STATEMENTS) {
            List<Object> counts = Spark.sql(on(sparks, statement)).get(0);
            long version = sparks.snapshot().getVersion();
            for (Table table : ours) {
                assertThat(flink.collect(call(table, statement)))
                        .as(statement)
                        .map(Sql::text)
                        .containsExactly(
                                Sql.text(
                                        Row.of(
                                                counts.get(3),
                                                counts.get(1),
                                                counts.get(2),
                                                version)));
                assertThat(table.lines()).as(statement).isEqualTo(sparks.lines());
                assertSameHistory(commit(table, version), commit(sparks, version));
            }
        }
        assertThat(sparks.snapshot().getVersion()).isEqualTo(1 + STATEMENTS.size());

        assertThatThrownBy(() -> Spark.sql(on(sparks, AMBIGUOUS)))
                .hasMessageContaining("DELTA_MULTIPLE_SOURCE_ROW_MATCHING");
        List<String> rows = Spark.rows(on(sparks, "SELECT * FROM {t}"));
        String feed =
                "SELECT id, n, place, city, batch, _change_type, _commit_version FROM table_changes('{t}', 0)";
        List<String> changes = Spark.rows(on(sparks, feed));
        for (Table table : ours) {
            assertThat(flink.error(call(table, AMBIGUOUS))).contains("several source rows");
            assertThat(Spark.rows(on(table, "SELECT * FROM {t}"))).isEqualTo(rows);
            assertThat(Spark.rows(on(table, feed))).isEqualTo(changes);
        }
        assertThat(rowIdOf(3, ours.get(1))).hasSize(1).isEqualTo(rowId);
    }

    /** There the planner has a class loader of its own, and the connector another. */
    @Test
    void theProcedurePlansItsJobOnAStockFlink() throws Exception {
        String catalog = "CREATE CATALOG lake WITH ('type' = 'deltaj', 'warehouse' = '%s')";
        Table table = createTarget("lake/default.db/t", MODERN, "city");
        source = createSource();
        try (FlinkProcesses flink = new FlinkProcesses(folder, Deployment.JOB_JAR_2_2, Map.of())) {
            flink.sql(
                    catalog.formatted(folder.resolve("lake")),
                    "USE CATALOG lake",
                    call(table, STATEMENTS.get(0).replace('\n', ' ')));
        }
        assertThat(commit(table, 2).operationMetrics())
                .containsEntry("numTargetRowsInserted", "3")
                .containsEntry("numTargetRowsDeleted", "2");
    }

    private Table createTarget(String name, Map<String, String> properties, String... partitionBy) {
        Table table =
                TestTables.create(
                        folder.resolve(name),
                        "id INT, n INT, place ROW<street STRING, zip INT>, city STRING",
                        properties,
                        partitionBy);
        table.append(
                Row.of(1, 10, Row.of("a", 1), "Oslo"),
                Row.of(2, 20, Row.of("b", 2), "Oslo"),
                Row.of(3, null, null, "Oslo"),
                Row.of(4, 40, Row.of("d", null), null),
                Row.of(5, 50, null, "Rome"),
                Row.of(5, 50, null, "Rome"),
                Row.of(6, 80, null, "Rome"),
                Row.of(7, null, null, null),
                Row.of(30, 1, null, "Oslo"),
                Row.of(null, 60, null, "Rome"),
                Row.of(null, null, null, null));
        return table;
    }

    private Table createSource() {
        Table table =
                TestTables.create(
                        folder.resolve("source"),
                        "batch INT, city STRING, id BIGINT, n INT, place ROW<zip INT, street STRING>");
        table.append(
                Row.of(1, "Oslo", 1L, 5, null),
                Row.of(1, "Lima", 2L, 25, Row.of(22, "bb")),
                Row.of(1, null, 3L, 30, null),
                Row.of(1, "Oslo", 4L, null, null),
                Row.of(1, "Rome", 5L, 50, null),
                Row.of(1, "Rome", 8L, 8, Row.of(null, "h")),
                Row.of(1, "Rome", 9L, null, null),
                Row.of(1, null, null, null, null),
                Row.of(2, null, null, 1, null),
                Row.of(2, "Rome", null, 2, null),
                Row.of(2, "Oslo", null, 3, null),
                Row.of(2, null, 7L, 4, null),
                Row.of(3, "Oslo", 3L, 8, null),
                Row.of(3, "Oslo", 3L, null, null),
                Row.of(3, "Kyiv", 5L, 9, null),
                Row.of(3, "Kyiv", 5L, 9, null),
                Row.of(3, "Kyiv", null, null, null),
                Row.of(4, null, 2L, null, null),
                Row.of(4, null, 3L, null, Row.of(3, "c")),
                Row.of(4, null, null, null, Row.of(null, null)));
        return table;
    }

    private static void assertSameHistory(CommitInfo ours, CommitInfo sparks) {
        assertThat(ours.operation()).isEqualTo(sparks.operation());
        assertThat(ours.operationParameters())
                .containsKeys(
                        "predicate",
                        "matchedPredicates",
                        "notMatchedPredicates",
                        "notMatchedBySourcePredicates");
        ours.operationParameters()
                .forEach(
                        (key, value) ->
                                assertThat(withoutConditions(value))
                                        .as(key)
                                        .isEqualTo(
                                                withoutConditions(
                                                        sparks.operationParameters().get(key))));
        assertThat(sparks.operationMetrics().keySet())
                .containsAll(ours.operationMetrics().keySet());
        sparks.operationMetrics()
                .forEach(
                        (metric, value) -> {
                            if (metric.matches("numSourceRows|numTargetRows.*ed(?<!Copied)")) {
                                assertThat(ours.operationMetrics()).containsEntry(metric, value);
                            }
                        });
    }

    /** Spark prints its conditions after analysis, with the ids of their columns. */
    private static String withoutConditions(String json) {
        return json.replaceAll("(\"predicate\":|^\\[)\"[^\"]*\"", "$1");
    }

    private static CommitInfo commit(Table table, long version) {
        return table.log().readCommit(version).orElseThrow().getCommitInfo().orElseThrow();
    }

    private List<String> rowIdOf(int id, Table table) {
        return Spark.rows(on(table, "SELECT _metadata.row_id FROM {t} WHERE id = " + id));
    }

    private String call(Table target, String statement) {
        return "CALL sys.merge_into('" + on(target, statement).replace("'", "''") + "')";
    }

    private String on(Table target, String statement) {
        return statement
                .replace("{t}", Spark.name(Path.of(target.path())))
                .replace("{s}", Spark.name(Path.of(source.path())));
    }
}
