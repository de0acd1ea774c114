package io.deltaj.flink.data;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.parquet.Compression;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.LongVector;
import io.deltaj.parquet.write.ParquetWriter;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Shared;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;

/** Tables with types and statistics that deltaj would not have written, through SQL. */
class OtherWritersFilesTest {
    private static final String VECTOR =
            """
            {"type":"udt","class":"ml.VectorUDT","pyClass":"ml.Vector","sqlType":{"type":"struct",\
            "fields":[{"name":"kind","type":"integer","nullable":false,"metadata":{}},{"name":"xs",\
            "type":{"type":"array","elementType":"long","containsNull":false},"nullable":true,\
            "metadata":{}}]}}""";
    private static final String CODE =
            "{\"type\":\"udt\",\"pyClass\":\"Code\",\"sqlType\":\"integer\"}";

    @TempDir Path warehouse;
    private Sql sql;

    @BeforeEach
    void openSession() {
        sql = Sql.batch(warehouse);
    }

    private Path folder() {
        return warehouse.resolve("default.db").resolve("t");
    }

    private TestTables.Table table() {
        return TestTables.open(folder());
    }

    private String schemaString() {
        return table().snapshot().getMetadata().schemaString();
    }

    private void copyCase(String name) {
        Shared.copy(Shared.path("cases/" + name), folder());
    }

    /** Writes the first commit by hand, with the columns given as name and JSON type in turn. */
    private void create(List<String> partitionBy, String... columns) {
        StringBuilder fields = new StringBuilder();
        for (int i = 0; i < columns.length; i += 2) {
            fields.append(i == 0 ? "" : ",")
                    .append(
                            "{\"name\":\"%s\",\"type\":%s,\"nullable\":true,\"metadata\":{}}"
                                    .formatted(columns[i], columns[i + 1]));
        }
        String schema = "{\"type\":\"struct\",\"fields\":[" + fields + "]}";
        Metadata metadata =
                new Metadata(
                        "id",
                        null,
                        null,
                        Metadata.Format.PARQUET,
                        schema,
                        partitionBy,
                        Map.of(),
                        1L);
        new RawLog(folder()).commit(Protocol.of(1, 2), metadata);
    }

    @Test
    void dayCountsAreNotTakenForYears() {
        copyCase("date-bounds-as-numbers");

        assertThat(sql.rows("SELECT id FROM t WHERE d < DATE '2025-01-01'"))
                .containsExactly("1", "2");
    }

    @Test
    void pythonTypeKeepsItsAnnotationWhenAColumnIsAdded() {
        copyCase("user-defined-type");

        sql.run("ALTER TABLE t ADD note STRING");

        assertThat(schemaString())
                .contains(
                        "{\"name\":\"p\",\"type\":{\"type\":\"udt\",\"pyClass\":\"shapes.PointUDT\",\"serializedClass\":\"AAAA\",\"sqlType\":{\"type\":\"struct\"");
        assertThat(sql.rows("SELECT id, p.x, note FROM t"))
                .containsExactly("1, 3, null", "2, null, null");
    }

    @Test
    void intervalColumnIsRead() {
        copyCase("interval-column");

        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1, PT1M30S");
    }

    @Test
    void legacyTimestampWithoutAZoneIsInTheZoneOfTheJvmOrOfTheTable() {
        copyCase("legacy-calendar-no-zone");
        if (ZoneId.systemDefault().normalized().equals(ZoneOffset.UTC)) {
            assertThat(sql.rows("SELECT * FROM t")).containsExactly("1, 0001-01-01T00:00:00Z");
        }

        sql.run("ALTER TABLE t SET ('deltaj.expression-time-zone' = 'Asia/Tokyo')");

        // 09:00 in Tokyo, whose mean time was 9:18:59 ahead.
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1, 0000-12-31T23:41:01Z");
    }

    @Test
    void unsignedIntegersAreReadUnderInteger() {
        copyCase("unsigned-under-integer");

        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1, 7", "2, 100");
        assertThat(sql.rows("SELECT id FROM t WHERE n > 7")).containsExactly("2");
    }

    @Test
    void userDefinedTypesAreWrittenAndSurviveSchemaChanges() {
        String codes =
                "{\"type\":\"map\",\"keyType\":\"string\",\"valueType\":%s,\"valueContainsNull\":true}"
                        .formatted(CODE);
        create(List.of(), "id", "\"integer\"", "v", VECTOR, "codes", codes, "code", CODE);

        sql.run("INSERT INTO t VALUES (1, ROW(1, ARRAY[5, 6]), MAP['a', 7], 8)");
        assertThat(table().files().get(0).stats())
                .contains("\"id\"")
                .doesNotContain("\"v\"", "\"code\"");
        sql.run(
                        "ALTER TABLE t SET ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true')")
                .run("ALTER TABLE t RENAME v TO w")
                .run("ALTER TABLE t MODIFY w ROW<kind INT, xs ARRAY<BIGINT>> COMMENT 'features'")
                .run("ALTER TABLE t MODIFY id BIGINT")
                .run(
                        "CREATE TEMPORARY TABLE wider (extra INT) WITH ('sink.schema-evolution' = 'merge') LIKE t")
                .run("INSERT INTO wider VALUES (2, ROW(0, ARRAY[9]), MAP['b', 1], 2, 3)");

        assertThat(schemaString())
                .contains(VECTOR, codes, "\"type\":" + CODE, "features", "extra")
                .doesNotContain("deltaj.");
        assertThat(table().snapshot().getMetadata().configuration())
                .containsEntry("delta.columnMapping.maxColumnId", "5");
        assertThat(sql.rows("SELECT id, w.xs, codes, code FROM t WHERE w.kind >= 0"))
                .containsExactly("1, [5, 6], {a=7}, 8", "2, [9], {b=1}, 2");
        assertThat(sql.error("ALTER TABLE t MODIFY code BIGINT"))
                .contains(folder().toString(), "`code`", "user-defined type");
        assertThat(sql.error("ALTER TABLE t MODIFY w ROW<kind INT, xs ARRAY<BIGINT>, more INT>"))
                .contains("`w`", "user-defined type");
    }

    @Test
    void intervalsAreWrittenToColumnsAndPartitionsThatHaveThem() {
        String list =
                "{\"type\":\"array\",\"elementType\":\"interval hour\",\"containsNull\":true}";
        create(
                List.of("age", "step"),
                "id",
                "\"integer\"",
                "pause",
                "\"interval day to second\"",
                "term",
                "\"interval year\"",
                "all",
                list,
                "age",
                "\"interval year to month\"",
                "step",
                "\"interval day to second\"");
        String row =
                "INSERT INTO t VALUES (%s, INTERVAL '%s' SECOND, INTERVAL '2' YEAR, ARRAY[INTERVAL '3' HOUR], INTERVAL '-14' MONTH, INTERVAL '1.5' SECOND)";

        sql.run(row, 1, 5).run(row, 2, 50).run("ALTER TABLE t ADD note STRING");
        sql.run(
                "UPDATE t SET note = 'long' WHERE pause > INTERVAL '10' SECOND AND age IS NOT NULL");
        sql.run("CALL sys.optimize('default.t')");

        assertThat(sql.rows("SELECT * FROM t"))
                .containsExactly(
                        "1, PT5S, P24M, [PT3H], P-14M, PT1.5S, null",
                        "2, PT50S, P24M, [PT3H], P-14M, PT1.5S, long");
        AddFile file = table().files().get(0);
        assertThat(file.partitionValues().values())
                .containsExactlyInAnyOrder(
                        "INTERVAL '-1-2' YEAR TO MONTH", "INTERVAL '0 00:00:01.5' DAY TO SECOND");
        assertThat(file.stats()).contains("\"maxValues\":{\"id\":2,\"note\":\"long\"}");
    }

    @Test
    void narrowIntervalKeepsItsUnitsInTheSchemaAndInPartitionValues() {
        create(List.of("age"), "id", "\"integer\"", "age", "\"interval day\"");

        sql.run("INSERT INTO t VALUES (1, INTERVAL '2' DAY), (2, INTERVAL '3' DAY)")
                .run("ALTER TABLE t SET ('delta.columnMapping.mode' = 'name')")
                .run("ALTER TABLE t ADD note STRING")
                .run(
                        "INSERT OVERWRITE t /*+ OPTIONS('sink.partition-overwrite' = 'dynamic') */ VALUES (3, INTERVAL '72' HOUR, 'a')");

        assertThat(schemaString()).contains("\"name\":\"age\",\"type\":\"interval day\",");
        assertThat(table().files())
                .extracting(file -> file.partitionValues().get("age"))
                .containsExactlyInAnyOrder("INTERVAL '2' DAY", "INTERVAL '3' DAY");
        assertThat(sql.rows("SELECT id FROM t WHERE age > INTERVAL '2' DAY")).containsExactly("3");
        assertThat(sql.error("INSERT INTO t VALUES (4, INTERVAL '25' HOUR, 'b')"))
                .contains("`age`", "not a valid interval day");
    }

    @Test
    void intervalPartitionDeclaredAsBigintIsFiltered() {
        create(List.of("pause"), "id", "\"integer\"", "pause", "\"interval day to second\"");
        sql.run("INSERT INTO t VALUES (1, INTERVAL '2' SECOND), (2, INTERVAL '3' SECOND)");

        sql.run(
                "CREATE TEMPORARY TABLE exact (id INT, pause BIGINT) WITH ('connector' = 'deltaj', 'path' = '%s')",
                folder());

        assertThat(sql.rows("SELECT * FROM exact WHERE pause > 2000000"))
                .containsExactly("2, 3000000");
    }

    @Test
    void intervalPartitionsAndUserDefinedTypesGoIntoATypedCheckpoint() {
        create(
                List.of("age", "step"),
                "v",
                VECTOR,
                "age",
                "\"interval month\"",
                "step",
                "\"interval second\"");
        sql.run(
                "INSERT INTO t SELECT ROW(1, ARRAY[5]), INTERVAL '14' MONTH, INTERVAL '1.5' SECOND");

        sql.run(
                "ALTER TABLE t SET ('delta.checkpoint.writeStatsAsStruct' = 'true', 'delta.checkpointInterval' = '2')");

        assertThat(folder().resolve("_delta_log/00000000000000000002.checkpoint.parquet")).exists();
        assertThat(schemaString()).contains(VECTOR);
        assertThat(sql.rows("SELECT v.kind, age, step FROM t")).containsExactly("1, P14M, PT1.5S");
    }

    @Test
    void noIntervalColumnIsCreatedBecauseSparkRefusesIt() {
        assertThat(sql.error("CREATE TABLE t AS SELECT INTERVAL '1' DAY AS pause"))
                .contains("`pause`", "BIGINT");
    }

    @Test
    void microsecondsOfAnIntervalAreNeverRoundedAway() throws IOException {
        create(List.of(), "pause", "\"interval day to second\"");
        for (long micros : new long[] {1_000_001, 2_000_000}) {
            LongVector values = new LongVector();
            values.append(micros);
            Location file = Location.of(folder().resolve(micros + ".parquet"));
            try (ParquetWriter writer =
                    new ParquetWriter(
                            Storage.of(Map.of()).create(file),
                            List.of(Field.optional("pause", FieldType.Simple.INT64)),
                            Compression.NONE)) {
                writer.write(new ColumnBatch(List.of(values), 1));
                table().commit(
                                "WRITE",
                                List.of(
                                        AddFile.of(
                                                micros + ".parquet",
                                                Map.of(),
                                                writer.finish().status().size(),
                                                1)));
            }
        }

        sql.run("CALL sys.optimize('default.t')");

        assertThat(table().files()).hasSize(1);
        assertThat(sql.error("SELECT * FROM t"))
                .contains("1000001 microseconds", "`pause`", "BIGINT");
        sql.run(
                "CREATE TEMPORARY TABLE exact (pause BIGINT) WITH ('connector' = 'deltaj', 'path' = '%s')",
                folder());
        assertThat(sql.rows("SELECT * FROM exact WHERE pause < 2000000"))
                .containsExactly("1000001");
    }
}
