package io.deltaj.flink.table.merge;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.apache.flink.types.variant.Variant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The rows, the change feed and the history that a MERGE leaves. */
class MergeTest {
    private static final String FEED = "delta.enableChangeDataFeed";

    @TempDir Path lake;
    private Sql sql;

    @BeforeEach
    void openSession() {
        sql = Sql.batch(lake);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theFirstClauseThatHoldsDecidesEachRow(boolean modern) {
        Map<String, String> properties =
                modern
                        ? Map.of(
                                FEED,
                                "true",
                                "delta.enableDeletionVectors",
                                "true",
                                "delta.enableRowTracking",
                                "true",
                                "delta.columnMapping.mode",
                                "name")
                        : Map.of(FEED, "true");
        Table t = create("t", "id INT, n INT, city STRING", properties, "city");
        t.append(
                Row.of(1, 10, "Oslo"),
                Row.of(2, 20, "Oslo"),
                Row.of(3, 30, "Oslo"),
                Row.of(4, null, "Oslo"),
                Row.of(5, 50, "Rome"),
                Row.of(6, 60, "Rome"),
                Row.of(7, 70, "Rome"),
                Row.of(null, 0, "Oslo"));
        create("s", "id BIGINT, n INT, city STRING", Map.of())
                .append(
                        Row.of(1L, 0, "Oslo"),
                        Row.of(2L, 5, "Lima"),
                        Row.of(3L, 30, "Oslo"),
                        Row.of(4L, 1, "Oslo"),
                        Row.of(8L, 4, "Lima"),
                        Row.of(9L, 0, "Lima"),
                        Row.of(10L, -1, "Lima"),
                        Row.of(null, null, null));
        List<Row> rowIds = modern ? rowIds(t, 2) : null;

        assertThat(
                        merge(
                                """
                MERGE INTO t USING s ON t.id = s.id
                WHEN MATCHED AND s.n = 0 THEN DELETE
                WHEN MATCHED AND t.n > s.n THEN UPDATE SET n = t.n / s.n, city = s.city
                WHEN MATCHED AND t.n IS NULL THEN UPDATE SET *
                WHEN NOT MATCHED AND n > 0 THEN INSERT (id, n) VALUES (id, 100 / n)
                WHEN NOT MATCHED BY TARGET AND n = 0 OR id IS NULL THEN INSERT *
                WHEN NOT MATCHED BY SOURCE AND n = 50 THEN DELETE
                WHEN NOT MATCHED BY SOURCE AND n > 0 AND n < 70 THEN UPDATE SET n = n + 1"""))
                .isEqualTo("3, 3, 2, 2");

        assertThat(t.rows())
                .containsExactlyInAnyOrder(
                        Row.of(2, 4, "Lima"),
                        Row.of(3, 30, "Oslo"),
                        Row.of(4, 1, "Oslo"),
                        Row.of(6, 61, "Rome"),
                        Row.of(7, 70, "Rome"),
                        Row.of(null, 0, "Oslo"),
                        Row.of(8, 25, null),
                        Row.of(9, 0, "Lima"),
                        Row.of(null, null, null));
        assertThat(
                        sql.rows(
                                "SELECT id, n, city, _change_type FROM `t$changes` WHERE _commit_version = 2"))
                .containsExactly(
                        "1, 10, Oslo, delete",
                        "2, 20, Oslo, update_preimage",
                        "2, 4, Lima, update_postimage",
                        "4, 1, Oslo, update_postimage",
                        "4, null, Oslo, update_preimage",
                        "5, 50, Rome, delete",
                        "6, 60, Rome, update_preimage",
                        "6, 61, Rome, update_postimage",
                        "8, 25, null, insert",
                        "9, 0, Lima, insert",
                        "null, null, null, insert");
        assertThat(modern ? rowIds(t, 2) : null).isEqualTo(rowIds);
        CommitInfo commit = t.log().readCommit(2).orElseThrow().getCommitInfo().orElseThrow();
        assertThat(commit.operation()).isEqualTo("MERGE");
        assertThat(commit.operationParameters())
                .containsEntry("predicate", "[\"t.id = s.id\"]")
                .containsEntry(
                        "notMatchedBySourcePredicates",
                        "[{\"predicate\":\"n = 50\",\"actionType\":\"delete\"},{\"predicate\":\"n > 0 AND n < 70\",\"actionType\":\"update\"}]");
        assertThat(commit.operationMetrics())
                .containsEntry("numSourceRows", "8")
                .containsEntry("numTargetRowsMatchedUpdated", "2")
                .containsEntry("numTargetRowsNotMatchedBySourceDeleted", "1")
                .containsEntry("numTargetRowsCopied", modern ? "0" : "3")
                .containsEntry("numOutputRows", modern ? "6" : "9")
                .containsEntry("numTargetFilesRemoved", modern ? "0" : "2")
                .containsEntry("numTargetDeletionVectorsAdded", modern ? "2" : "0");
    }

    private static List<Row> rowIds(Table table, int id) {
        return table
                .rows(table.readPlan().withMetadataColumns(List.of(MetadataColumn.ROW_ID)))
                .stream()
                .filter(row -> Objects.equals(row.getField(0), id))
                .map(row -> Row.of(Objects.<Object>requireNonNull(row.getField(3))))
                .toList();
    }

    @Test
    void aStatementMayBeTypedInManyWays() {
        Table t = create("t", "Id INT, `day` STRING, `value` INT, `a``b` STRING", Map.of());
        t.append(Row.of(null, "x", 1, "x"), Row.of(1, "x", 2, "x"));

        assertThat(
                        sql.set("table.local-time-zone", "Asia/Tokyo")
                                .rows(
                                        "CALL sys.merge_into(`statement` => '%s')",
                                        """
                -- When matched; it's a comment
                merge into delta.`%s` /* USING */ using values (null, 'é\\'), (2, '; when '' %%s') src (ID, Day)
                on (id_of_target <=> src.id and 1 != 2)
                when matched then update set VALUE = case when value == 1 then extract(day from date '2024-01-02' + interval '1' day) end,
                  `a``b` = SRC.day || date_format(to_timestamp_ltz(0, 3), 'HH')
                when not matched then insert values (id, day, default, null);
                """
                                                .formatted(t.path())
                                                .replace("id_of_target", "`" + t.path() + "`.id")
                                                .replace("'", "''")))
                .containsExactly("1, 1, 0, 2");

        assertThat(t.rows())
                .containsExactlyInAnyOrder(
                        Row.of(null, "x", 3, "é\\09"),
                        Row.of(1, "x", 2, "x"),
                        Row.of(2, "; when ' %s", null, null));
    }

    @Test
    void nestedFieldsDefaultsAndGeneratedColumnsGetTheirValues() {
        StructType plain =
                Schemas.of(
                        "id INT, place ROW<city STRING, zip BIGINT>, state STRING, tags ARRAY<BIGINT>, seen TIMESTAMP_LTZ(6)");
        List<StructField> fields = new ArrayList<>(plain.fields());
        fields.set(2, fields.get(2).withMetadata(FieldKeys.CURRENT_DEFAULT, "'new'"));
        fields.add(
                new StructField("twice", PrimitiveType.INTEGER, true)
                        .withMetadata(FieldKeys.GENERATION_EXPRESSION, "id * 2"));
        Table t =
                TestTables.create(
                        folder("t"),
                        new StructType(fields),
                        Map.of("delta.feature.allowColumnDefaults", "supported"));
        t.append(
                Row.of(1, Row.of("Oslo", 1L), "old", null, null, 2),
                Row.of(2, null, "old", null, null, 4));
        sql.set("table.local-time-zone", "Asia/Tokyo");

        merge(
                """
                MERGE INTO t AS a USING (VALUES (1), (2), (3)) AS b (id) ON a.id = b.id
                WHEN MATCHED THEN UPDATE SET a.place.ZIP = b.id + 100, id = a.id + 10, state = DEFAULT
                WHEN NOT MATCHED THEN INSERT (id, place, tags, seen)
                  VALUES (id, ROW(NULL, id), ARRAY[id, 7], TIMESTAMP '1970-01-01 09:00:00')""");

        assertThat(t.rows())
                .containsExactlyInAnyOrder(
                        Row.of(11, Row.of("Oslo", 101L), "new", null, null, 22),
                        Row.of(12, Row.of(null, 102L), "new", null, null, 24),
                        Row.of(3, Row.of(null, 3L), "new", new Long[] {3L, 7L}, Instant.EPOCH, 6));
    }

    @Test
    void aVaryingValueIsComputedOnceForEachPlaceWhereItIsWritten() {
        Table t = create("t", "a STRING, b STRING, c STRING, d STRING", Map.of());

        merge(
                """
                MERGE INTO t USING (SELECT UUID() AS u) s ON FALSE
                WHEN NOT MATCHED THEN INSERT VALUES (u, LOWER(u), UUID(), UUID())""");

        Row row = t.rows().get(0);
        assertThat(row.getField(0)).isEqualTo(row.getField(1));
        assertThat(row.getField(2)).isNotEqualTo(row.getField(3));
    }

    @Test
    void valuesPassThroughTheJoinUnchanged() {
        String columns =
                "id INT, seen TIMESTAMP_LTZ(6), v VARIANT, m MAP<STRING, ARRAY<DECIMAL(30, 10)>>";
        Table t = create("t", columns, Map.of());
        Table s = create("s", columns, Map.of());
        t.append(Row.of(1, null, null, null));
        for (int id = 1; id <= 2; id++) {
            s.append(
                    Row.of(
                            id,
                            Instant.parse("2024-01-02T03:04:05.123456Z"),
                            Variant.newBuilder().of(7),
                            Map.of("k", new BigDecimal[] {new BigDecimal("1.0000000001"), null})));
        }

        merge(
                """
                MERGE INTO t USING s ON t.id = s.id
                WHEN MATCHED THEN UPDATE SET seen = COALESCE(s.seen, t.seen), v = COALESCE(s.v, t.v), m = COALESCE(s.m, t.m)
                WHEN NOT MATCHED THEN INSERT *""");

        assertThat(t.lines()).isEqualTo(s.lines());
    }

    @Test
    void schemaEvolutionAddsAndWidensWhatTheClausesSet() {
        Table t =
                create(
                        "t",
                        "id INT, n INT, kept STRING, place ROW<city STRING, zip INT>",
                        Map.of(
                                FEED,
                                "true",
                                "delta.columnMapping.mode",
                                "name",
                                "delta.enableTypeWidening",
                                "true"));
        t.append(Row.of(1, 1, "a", Row.of("Oslo", 1)), Row.of(2, 2, "b", Row.of("Rome", 2)));
        create(
                        "s",
                        "id INT, n BIGINT, place ROW<street STRING, city STRING>, extra STRING",
                        Map.of())
                .append(Row.of(1, 1L << 40, Row.of("Main", "Bern"), "x"), Row.of(3, 3L, null, "y"));

        assertThat(
                        merge(
                                "MERGE WITH SCHEMA EVOLUTION INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"))
                .isEqualTo("1, 1, 0, 2");

        assertThat(t.snapshot().getSchema().names())
                .containsExactly("id", "n", "kept", "place", "extra");
        assertThat(t.rows())
                .containsExactlyInAnyOrder(
                        Row.of(1, 1L << 40, "a", Row.of("Bern", 1, "Main"), "x"),
                        Row.of(2, 2L, "b", Row.of("Rome", 2, null), null),
                        Row.of(3, 3L, null, null, "y"));
    }

    @Test
    void severalMatchesAreAnErrorUnlessEveryMatchedRowIsDeleted() {
        Table t = create("t", "id INT, n INT", Map.of());
        t.append(Row.of(1, 1), Row.of(2, 2), Row.of(3, 3));
        String start = "MERGE INTO t USING t AS s ON t.id < s.id WHEN MATCHED ";

        assertThat(error(start + "AND s.id = 3 THEN DELETE"))
                .contains("several source rows match one target row (id = 1)");
        assertThat(merge(start + "THEN DELETE")).isEqualTo("0, 0, 2, 2");
        assertThat(t.rows()).containsExactly(Row.of(3, 3));
    }

    @Test
    void aRowWithSeveralMatchesIsShownByItsKeyOrItsFirstValues() {
        sql.run("CREATE TABLE k (n INT, id STRING PRIMARY KEY NOT ENFORCED)");
        TestTables.open(folder("k")).append(Row.of(1, "a"), Row.of(2, "b"));
        create("t", "city STRING, tags ARRAY<INT>, n INT, m INT", Map.of(), "city")
                .append(Row.of("Oslo", new Integer[] {1, 2}, null, 4));
        String twice =
                "MERGE INTO %s USING (VALUES (2), (2)) s (x) ON %s WHEN MATCHED THEN UPDATE SET n = x";

        assertThat(error(twice.formatted("k", "n = x"))).contains("target row (id = 'b')");
        assertThat(error(twice.formatted("t", "M > x AND m < 9"))).contains("target row (m = 4)");
        assertThat(error(twice.formatted("t", "x = 2")))
                .contains("target row (city = 'Oslo', tags = [1, 2], n = NULL)");
    }

    @Test
    void aBareNullInAUnionTakesTheTypeOfAnotherBranch() {
        Table t = create("t", "id INT, n BIGINT, note STRING", Map.of());

        merge(
                """
                MERGE INTO t USING (
                  WITH u AS (SELECT 1 AS id, 5000000000 AS n)
                  SELECT u.*, null note FROM u
                  UNION ALL (SELECT DISTINCT 2, NULL, '')
                  UNION SELECT NULL AS id, 3, 'abc' ORDER BY n) s
                ON FALSE WHEN NOT MATCHED THEN INSERT *""");

        assertThat(t.rows())
                .containsExactlyInAnyOrder(
                        Row.of(1, 5_000_000_000L, null),
                        Row.of(2, null, ""),
                        Row.of(null, 3L, "abc"));
    }

    @Test
    void divisionAveragesAndBackslashesFollowFlinkNotSpark() {
        Table t =
                create("t", "a DOUBLE, b DOUBLE, c DOUBLE, d DOUBLE, e STRING, f STRING", Map.of());

        merge(
                """
                MERGE INTO t USING (
                  SELECT MAX(n) AS top, AVG(n) AS whole, AVG(CAST(n AS DOUBLE)) AS exact
                  FROM (VALUES (7), (2)) v (n)) s
                ON FALSE WHEN NOT MATCHED THEN
                INSERT VALUES (top / 2, CAST(top AS DOUBLE) / 2, whole, exact, 'a\\nb', U&'a\\000Ab')""");

        assertThat(t.rows()).containsExactly(Row.of(3.0, 3.5, 4.0, 4.5, "a\\nb", "a\nb"));
    }

    @Test
    void anAppendOnlyTableWithVirtualColumnsTakesInserts() {
        sql.run(
                "CREATE TABLE t (id INT, twice AS id * 2, place STRING METADATA FROM '_file_path' VIRTUAL) WITH ('delta.appendOnly' = 'true')");
        Table t = TestTables.open(folder("t"));
        t.append(Row.of(1));
        String start = "MERGE INTO t USING (VALUES (1), (1), (2)) s (id) ON twice = s.id * 2 WHEN ";

        assertThat(error(start + "MATCHED THEN DELETE")).contains("append-only");
        assertThat(merge(start + "NOT MATCHED THEN INSERT *")).isEqualTo("1, 0, 0, 2");
        assertThat(merge(start + "NOT MATCHED THEN INSERT *")).isEqualTo("0, 0, 0, 2");
        assertThat(t.ids()).containsExactly(1, 2);
        assertThat(t.snapshot().getVersion()).isEqualTo(2);
    }

    @Test
    void aKeyStaysUniqueAndStoredRulesAreIgnored() {
        sql.run(
                "CREATE TABLE t (id INT, n INT, city STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (city) WITH ('sink.order-by' = 'n', 'sink.merge' = 'partial', 'sink.delete-when' = 'n = 0', 'sink.on-bad-row' = 'reject')");
        Table t = TestTables.open(folder("t"));
        t.append(Row.of(1, 5, "Oslo"), Row.of(2, 5, "Oslo"), Row.of(3, 5, "Rome"));
        String upsert =
                "MERGE INTO t USING (VALUES %s) s (id, n, city) ON t.id = s.id AND t.city = 'Oslo' WHEN MATCHED THEN UPDATE SET id = 3 - s.id, n = s.n WHEN NOT MATCHED THEN INSERT *";

        assertThat(error(upsert.formatted("(3, 0, 'Oslo')")))
                .contains("two rows would have the primary key (id = 3)");
        assertThat(error(upsert.formatted("(4, 0, 'Oslo'), (4, 0, 'Rome')"))).contains("(id = 4)");
        merge(upsert.formatted("(1, 0, 'Oslo'), (2, 1, 'Oslo')"));

        assertThat(t.rows())
                .containsExactlyInAnyOrder(
                        Row.of(2, 0, "Oslo"), Row.of(1, 1, "Oslo"), Row.of(3, 5, "Rome"));
    }

    @Test
    void rejectedRowsCanBeMergedBack() {
        sql.run("CREATE TABLE t (id INT, n INT NOT NULL) WITH ('sink.on-bad-row' = 'reject')")
                .run("INSERT INTO t VALUES (1, 1), (2, CAST(NULL AS INT))");

        merge(
                """
                MERGE INTO t USING `t$rejected` r ON id = JSON_VALUE(row_json, '$.id' RETURNING INT)
                WHEN NOT MATCHED THEN INSERT VALUES (JSON_VALUE(row_json, '$.id' RETURNING INT), 0)""");

        assertThat(TestTables.open(folder("t")).rows())
                .containsExactlyInAnyOrder(Row.of(1, 1), Row.of(2, 0));
    }

    @Test
    void aBadRowEndsTheStatementEvenIfTheSessionsStreamsRestartForEver() {
        Table t =
                create(
                        "t",
                        "id INT, n INT NOT NULL",
                        Map.of("delta.constraints.small", "n IS NULL OR n < 10"));
        t.append(Row.of(1, 1));
        String update = "MERGE INTO t USING t s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = ";

        assertThat(error(update + "s.n + 10")).contains("CHECK constraint `small`");
        assertThat(error(update + "NULL")).contains("`n` is NOT NULL");
        sql =
                Sql.with(
                        lake,
                        Map.of(
                                "execution.checkpointing.interval",
                                "100ms",
                                "restart-strategy.type",
                                "exponential-delay",
                                "restart-strategy.fixed-delay.delay",
                                "1 ms",
                                "execution.state-recovery.path",
                                "/no/savepoint"));
        assertThat(error(update + "1 / (s.n - 1)"))
                .contains("Cannot merge into table", "by zero", "has no commit");
        assertThat(t.snapshot().getVersion()).isEqualTo(1);
    }

    @Test
    void aStatementThatCannotWorkIsRefusedWithItsCause() {
        create("t", "id INT NOT NULL, n INT, place ROW<city STRING>", Map.of());
        create("s", "id INT, m INT", Map.of());
        create("twin", "id INT", Map.of());
        TestTables.create(lake.resolve("other.db/twin"), "id INT");
        sql.run("CREATE TEMPORARY VIEW v AS SELECT 1 AS id");
        String cases =
                """
                t USING v ON t.id = v.id WHEN MATCHED THEN DELETE | no table v. MERGE sees neither
                twin USING s ON TRUE WHEN MATCHED THEN DELETE | both have a table twin
                t USING (SELECT s.id FROM s, twin) x ON TRUE WHEN MATCHED THEN DELETE | both have a table twin
                `t$changes` USING s ON TRUE WHEN MATCHED THEN DELETE | can only read
                `t$rejected` USING s ON TRUE WHEN MATCHED THEN DELETE | can only read
                t USING t ON TRUE WHEN MATCHED THEN DELETE | different aliases
                t USING (SELECT x FROM s) s ON TRUE WHEN MATCHED THEN DELETE | the source of MERGE at "x FROM `default`.`s`) AS `s`": Column 'x' not found
                t USING (SELECT x FROM s /*+ OPTIONS('a' = 'secret') */) s ON TRUE WHEN MATCHED THEN DELETE | at "x FROM `default`.`s` ) AS `s`"
                t USING (SELECT id FROM v) s ON TRUE WHEN MATCHED THEN DELETE | no temporary tables
                t USING (SELECT NULL AS id) s ON TRUE WHEN MATCHED THEN DELETE | write CAST(NULL AS type)
                t USING (SELECT NULL a, 1 b UNION SELECT NULL, 2) s ON TRUE WHEN MATCHED THEN DELETE | write CAST(NULL AS type)
                t USING (SELECT 'q' AS value) s ON TRUE WHEN MATCHED THEN DELETE | in backticks: `value`
                t USING (SELECT x.year FROM s x) s ON TRUE WHEN MATCHED THEN DELETE | in backticks: `year`
                t USING (SELECT id, FROM s) s ON TRUE WHEN MATCHED THEN DELETE | Flink SQL's syntax
                t USING (SELECT * FROM s WHERE m = '1') s ON t.id = s.id WHEN MATCHED THEN DELETE | the source of MERGE: implicit type conversion
                ~ MATCHED AND t.n = '1' THEN DELETE | "t.n = '1'" of MERGE: implicit type conversion
                ~ MATCHED AND t.place.city = "U" THEN DELETE | in single quotes
                ~ MATCHED THEN UPDATE SET n = nvl(m, 0) | no temporary functions
                ~ MATCHED THEN UPDATE SET n = date_add(CURRENT_DATE, 1) | No match found for function
                t USING s ON id = 1 WHEN MATCHED THEN DELETE | `id` is ambiguous
                t USING s ON t.id = s.idd WHEN MATCHED THEN DELETE | Did you mean `s.id`?
                t USING s ON t.id + 1 WHEN MATCHED THEN DELETE | "t.id + 1" of MERGE
                t USING s ON RAND() > 0.5 WHEN MATCHED THEN DELETE | whose result varies
                t USING s ON EXISTS (SELECT 1 FROM s x WHERE x.m = t.n) WHEN MATCHED THEN DELETE | cannot have a subquery
                ~ MATCHED AND t.n IN (SELECT m FROM s) THEN DELETE | cannot have a subquery
                ~ MATCHED THEN UPDATE SET n = (SELECT MAX(x.m) FROM s x WHERE x.id = t.id + s.id) | Flink refuses
                ~ MATCHED THEN UPDATE SET n = (SELECT x FROM s /*+ OPTIONS('a' = 'secret') */) | "(SELECT x FROM s)" of MERGE
                ~ MATCHED THEN UPDATE SET * | has no `n`
                ~ MATCHED THEN UPDATE SET m = 1 | no column `m`
                ~ MATCHED THEN UPDATE SET n = 1, N = 2 | twice
                ~ MATCHED THEN UPDATE SET place.city = 'a', place = NULL | twice
                ~ MATCHED THEN UPDATE SET n = nope(m) | "nope(m)" of MERGE: No match found for function
                ~ MATCHED THEN UPDATE SET n = SUM(m) | Flink refuses
                ~ MATCHED THEN UPDATE SET n = ARRAY[m] | but MERGE gives it ARRAY
                ~ NOT MATCHED THEN INSERT (n) VALUES (m) | NOT NULL column `id`
                ~ NOT MATCHED THEN INSERT (id, n) VALUES (id) | 2 columns and 1 values
                ~ NOT MATCHED THEN INSERT (id) VALUES (n) | there is no target row
                ~ NOT MATCHED THEN INSERT (id) VALUES ((SELECT MAX(x.m) FROM s x WHERE x.id = t.id)) | Table 't' not found
                ~ NOT MATCHED BY SOURCE THEN UPDATE SET n = s.m | there is no source row""";

        for (String line : cases.lines().toList()) {
            String[] parts = line.replace("~", "t USING s ON t.id = s.id WHEN").split(" \\| ");
            assertThat(
                            error("MERGE INTO " + parts[0])
                                    .lines()
                                    .reduce((outer, root) -> root)
                                    .orElseThrow())
                    .as(line)
                    .contains(parts[1]);
        }
        assertThat(sql.error("CALL sys.merge_into()")).contains("statement is required");
    }

    private Table create(
            String name, String columns, Map<String, String> properties, String... partitionBy) {
        return TestTables.create(folder(name), columns, properties, partitionBy);
    }

    private Path folder(String table) {
        return lake.resolve("default.db").resolve(table);
    }

    private String merge(String statement) {
        return sql.rows(call(statement)).get(0);
    }

    private String error(String statement) {
        return sql.error(call(statement));
    }

    static String call(String statement) {
        return "CALL sys.merge_into('" + statement.replace("'", "''") + "')";
    }
}
