package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.DeltaRs;
import io.deltaj.e2e.harness.Spark;
import io.deltaj.testing.Folders;
import io.deltaj.testing.Shared;
import io.deltaj.testing.Sql;

import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.bridge.internal.AbstractStreamTableEnvironmentImpl;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.runtime.typeutils.ExternalTypeInfo;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What deltaj writes into its own tables is what Spark and delta-rs read, and the reverse. */
class ValuesAcrossEnginesIT {
    private static final String SCALARS =
            "id INT, bo BOOLEAN, i8 TINYINT, i16 SMALLINT, i64 BIGINT, f FLOAT, d DOUBLE, small"
                    + " DECIMAL(9,2), wide DECIMAL(38,9), s STRING, dt DATE, ts TIMESTAMP_LTZ(6), ntz"
                    + " TIMESTAMP(6)";
    private static final String HIGHEST = Character.toString(Character.MAX_CODE_POINT);

    @TempDir Path warehouse;
    private Sql flink;
    private Path table;

    @BeforeEach
    void openSession() {
        flink = Sql.batch(warehouse).set("table.local-time-zone", "Asia/Kathmandu");
        table = warehouse.resolve("default.db/t");
    }

    @ParameterizedTest
    @ValueSource(strings = {"snappy", "zstd", "gzip", "lz4_raw", "none"})
    void everyTypeIsReadAlikeUnderEachCodec(String codec) throws Exception {
        String columns =
                SCALARS
                        + ", bin BYTES, structs ARRAY<ROW<a INT, b STRING>>, grid"
                        + " ARRAY<ARRAY<INT>>, lists MAP<STRING, ARRAY<BIGINT>>, deep ROW<x ROW<y"
                        + " DOUBLE, z ARRAY<STRING>>>";
        List<Row> scalars = scalarRows();
        List<Row> rows =
                List.of(
                        Row.join(
                                scalars.get(0),
                                Row.of(
                                        new byte[] {0, -1},
                                        new Row[] {Row.of(1, "a"), null, Row.of(null, null)},
                                        new Integer[][] {{1, null}, {}, null},
                                        Map.of("k", new Long[] {1L, null}, "empty", new Long[0]),
                                        Row.of(Row.of(1.5, new String[] {"", null})))),
                        Row.join(
                                scalars.get(1),
                                Row.of(
                                        new byte[0],
                                        new Row[0],
                                        new Integer[0][],
                                        Map.of(),
                                        Row.of((Object) null))),
                        Row.join(
                                scalars.get(2),
                                Row.of(
                                        null,
                                        new Row[] {null},
                                        new Integer[][] {null},
                                        Collections.singletonMap("k", null),
                                        Row.of(Row.of(null, null)))),
                        Row.join(scalars.get(3), new Row(5)));
        write(columns, "WITH ('parquet.compression' = '" + codec + "')", List.of(rows));

        assertThat(Spark.rows("SELECT * FROM %s", Spark.name(table))).isEqualTo(Spark.lines(rows));
        assertThat(DeltaRs.rows(table, "SELECT * FROM t")).isEqualTo(Spark.lines(rows));
    }

    @Test
    void sparkSkipsNoRowByOurStatistics() {
        write(SCALARS, "", scalarRows().stream().map(List::of).toList());

        Map.of(
                        "ts > TIMESTAMP'9999-12-31 23:59:59.999500'",
                        2,
                        "ts < TIMESTAMP'0001-01-01 00:00:00.000001' AND dt = DATE'0001-01-01'",
                        1,
                        "ntz = TIMESTAMP_NTZ'1969-12-31 23:59:59.999999'",
                        3,
                        "s > '" + HIGHEST.repeat(39) + "'",
                        2,
                        "s = '" + "a".repeat(32) + "\uD83D\uDE00'",
                        3,
                        "wide >= 99999999999999999999999999999.999999999",
                        2,
                        "d > 1e308 AND f > 3e38",
                        2,
                        "d < -1e308 AND i64 < -9223372036854775807",
                        1,
                        "d = 0.0d AND f = float('NaN')",
                        3,
                        "s IS NULL AND small IS NULL",
                        4)
                .forEach(
                        (filter, id) ->
                                assertThat(
                                                Spark.rows(
                                                        "SELECT id FROM %s WHERE %s",
                                                        Spark.name(table), filter))
                                        .as(filter)
                                        .containsExactly("[" + id + "]"));
    }

    @Test
    void nastyPartitionValuesRoundTrip() throws Exception {
        List<String> values =
                Arrays.asList(
                        "a/b",
                        "a b",
                        "a+b",
                        "x:y",
                        "%20",
                        "100%",
                        "..",
                        ".",
                        "\uD83D\uDE00",
                        null,
                        "",
                        "null",
                        "a=b",
                        "q?#'\"\\",
                        "_x",
                        " pad ");
        List<Row> rows = new ArrayList<>();
        List<Row> expected = new ArrayList<>();
        for (String value : values) {
            expected.add(Row.of(rows.size(), "".equals(value) ? null : value));
            rows.add(Row.of(rows.size(), value));
        }
        write("id INT, p STRING", "PARTITIONED BY (p)", List.of(rows));

        assertThat(Spark.rows("SELECT * FROM %s", Spark.name(table)))
                .isEqualTo(Spark.lines(expected));
        assertThat(DeltaRs.rows(table, "SELECT id, p FROM t")).isEqualTo(Spark.lines(expected));
        assertThat(Spark.rows("SELECT id FROM %s WHERE p IN ('%%20', 'a b')", Spark.name(table)))
                .containsExactly("[1]", "[4]");
        assertThat(Folders.sizes(warehouse).keySet())
                .allMatch(file -> warehouse.resolve(file).startsWith(table));
    }

    @Test
    void everyTypePartitionsAlike() throws Exception {
        List<Row> rows =
                List.of(
                        Row.of(
                                1,
                                true,
                                (byte) -128,
                                (short) 300,
                                Long.MIN_VALUE,
                                1.5e-10f,
                                -2.5e100,
                                new BigDecimal("0.01"),
                                new BigDecimal("0.000000001"),
                                "é",
                                LocalDate.of(1, 1, 1),
                                Instant.parse("2024-03-31T01:30:00.000900Z"),
                                LocalDateTime.parse("1969-12-31T23:59:59.999999")),
                        Row.join(Row.of(2), new Row(12)));
        write(
                SCALARS,
                "PARTITIONED BY (bo, i8, i16, i64, f, d, small, wide, s, dt, ts, ntz)",
                List.of(rows));

        assertThat(Spark.rows("SELECT * FROM %s", Spark.name(table))).isEqualTo(Spark.lines(rows));
        assertThat(DeltaRs.rows(table, "SELECT * FROM t")).isEqualTo(Spark.lines(rows));
    }

    @Test
    void variantsPassBothWaysShreddedOrNot() throws Exception {
        String name = Spark.name(table);
        Spark.sql("SET spark.sql.variant.writeShredding.enabled = true");
        Spark.sql(
                "CREATE TABLE %s (id INT, v VARIANT) USING delta TBLPROPERTIES"
                        + " ('delta.enableVariantShredding' = 'true')",
                name);
        Spark.sql(
                "SET spark.sql.variant.forceShreddingSchemaForTest = a bigint, tags array<string>,"
                        + " o struct<n: decimal(9,2)>");
        try {
            Spark.sql(
                    """
                    INSERT INTO %s SELECT /*+ COALESCE(1) */ id, CASE id WHEN 0 THEN NULL WHEN 1 THEN parse_json('null') WHEN 2 THEN parse_json('[1,"two"]')
                      WHEN 3 THEN parse_json('{"a":"text","rare":{"b":[true]}}')
                      ELSE parse_json(concat('{"a":', id, ',"tags":["x","y"],"o":{"n":1.25,"s":"é"}}')) END FROM range(40)
                    """,
                    name);
        } finally {
            Spark.sql("RESET spark.sql.variant.forceShreddingSchemaForTest");
        }
        try (Stream<Path> files = Files.list(table)) {
            Path file =
                    files.filter(f -> f.toString().endsWith(".parquet")).findFirst().orElseThrow();
            assertThat(new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1))
                    .as("Spark shredded the file")
                    .contains("typed_value");
        }
        List<String> written = Spark.rows("SELECT v FROM %s", name);

        assertThat(Spark.lines(flink.collect("SELECT v FROM %s", name))).isEqualTo(written);
        flink.run("INSERT INTO %s SELECT id + 100, v FROM %s", name, name);
        assertThat(Spark.rows("SELECT v FROM %s WHERE id >= 100", name)).isEqualTo(written);
        assertThat(Spark.rows("SELECT id FROM %s WHERE try_variant_get(v, '$.a', 'int') = 7", name))
                .containsExactly("[107]", "[7]");
    }

    @Test
    void birdstrikesKeepTheirColumnNames() throws Exception {
        Path csv = Shared.path("data/birdstrikes.csv");
        List<String> lines = Files.readAllLines(csv);
        String columns =
                Arrays.stream(lines.get(0).split(","))
                        .map(
                                column ->
                                        "`"
                                                + column
                                                + "` "
                                                + (column.matches("Cost.*|Speed.*")
                                                        ? "INT"
                                                        : column.endsWith("Date")
                                                                ? "DATE"
                                                                : "STRING"))
                        .collect(Collectors.joining(", "));
        Path body = Files.write(warehouse.resolve("body.csv"), lines.subList(1, lines.size()));
        flink.run(
                        "CREATE TEMPORARY TABLE csv (%s) WITH ('connector' = 'filesystem', 'format'"
                                + " = 'csv', 'csv.null-literal' = '', 'path' = '%s')",
                        columns, body)
                .run("CREATE TABLE t (%s) PARTITIONED BY (`Origin State`)", columns)
                .run("INSERT INTO t SELECT * FROM csv");

        assertThat(
                        Spark.rows(
                                "SELECT count(*), count(DISTINCT `Origin State`), sum(`Cost Total"
                                        + " $`), count_if(`Speed IAS in knots` IS NULL) FROM %s",
                                Spark.name(table)))
                .containsExactly("[10000,29,40545276,2836]");
        assertThat(
                        Spark.rows(
                                "SELECT count(`Airport Name`) FROM %s WHERE `Origin State` ="
                                        + " 'Texas'",
                                Spark.name(table)))
                .containsExactly("[1495]");
    }

    private static List<Row> scalarRows() {
        BigDecimal largest = new BigDecimal("99999999999999999999999999999.999999999");
        return List.of(
                Row.of(
                        1,
                        false,
                        Byte.MIN_VALUE,
                        Short.MIN_VALUE,
                        Long.MIN_VALUE,
                        Float.NEGATIVE_INFINITY,
                        Double.NEGATIVE_INFINITY,
                        new BigDecimal("-9999999.99"),
                        largest.negate(),
                        "",
                        LocalDate.of(1, 1, 1),
                        Instant.parse("0001-01-01T00:00:00Z"),
                        LocalDateTime.parse("0001-01-01T00:00:00")),
                Row.of(
                        2,
                        true,
                        Byte.MAX_VALUE,
                        Short.MAX_VALUE,
                        Long.MAX_VALUE,
                        Float.MAX_VALUE,
                        Double.POSITIVE_INFINITY,
                        new BigDecimal("9999999.99"),
                        largest,
                        HIGHEST.repeat(40),
                        LocalDate.of(9999, 12, 31),
                        Instant.parse("9999-12-31T23:59:59.999900Z"),
                        LocalDateTime.parse("9999-12-31T23:59:59.999999")),
                Row.of(
                        3,
                        true,
                        (byte) 0,
                        (short) 0,
                        0L,
                        Float.NaN,
                        -0.0,
                        new BigDecimal("0.00"),
                        new BigDecimal("-0.000000001"),
                        "a".repeat(32) + "\uD83D\uDE00",
                        LocalDate.of(1969, 12, 31),
                        Instant.parse("1969-12-31T23:59:59.999999Z"),
                        LocalDateTime.parse("1969-12-31T23:59:59.999999")),
                Row.join(Row.of(4), new Row(12)));
    }

    /** Creates the table and commits each list of rows, handing Flink objects and no literals. */
    private void write(String columns, String clauses, List<List<Row>> commits) {
        flink.run("CREATE TABLE t (%s) %s", columns, clauses);
        DataTypeFactory types =
                ((TableEnvironmentInternal) flink.tables())
                        .getCatalogManager()
                        .getDataTypeFactory();
        var type =
                ExternalTypeInfo.<Row>of(
                        types.createDataType(DataTypes.of("ROW<" + columns + ">")));
        for (List<Row> rows : commits) {
            var environment = ((AbstractStreamTableEnvironmentImpl) flink.tables()).execEnv();
            flink.tables().createTemporaryView("input", environment.fromData(rows, type));
            flink.run("INSERT INTO t SELECT * FROM input").run("DROP TEMPORARY VIEW input");
        }
    }
}
