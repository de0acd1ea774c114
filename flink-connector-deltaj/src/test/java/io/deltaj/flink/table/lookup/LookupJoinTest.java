package io.deltaj.flink.table.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.Await;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;

class LookupJoinTest {
    private static final String JOIN =
            "SELECT p.id, d.name FROM probes p LEFT JOIN dim %s FOR SYSTEM_TIME AS OF p.pt AS d ON"
                    + " p.id = d.id";

    @TempDir Path warehouse;
    private Sql sql;

    @BeforeEach
    void declareProbes() {
        sql = Sql.streaming(warehouse);
        sql.run(
                "CREATE TEMPORARY VIEW probes AS SELECT id, PROCTIME() AS pt FROM (VALUES (CAST(1"
                        + " AS BIGINT)), (2), (3), (CAST(NULL AS BIGINT))) AS v(id)");
    }

    private Table create(String name, String columns, String... partitionBy) {
        return TestTables.create(
                warehouse.resolve("default.db/" + name),
                columns,
                TestTables.DELETION_VECTORS,
                partitionBy);
    }

    @Test
    void aKeyFindsAllItsRowsAndANullFindsNone() {
        create(
                        "dim",
                        "tags ARRAY<STRING>, address ROW<city STRING, zip INT>, id BIGINT, part"
                                + " STRING",
                        "part")
                .append(
                        Row.of(new String[] {"x", null}, Row.of("Oslo", 1), 1L, "a"),
                        Row.of(null, null, 1L, "b"),
                        Row.of(new String[0], Row.of("Rome", 2), 2L, "a"),
                        Row.of(null, Row.of("Bern", 3), null, "a"));

        assertThat(
                        sql.rows(
                                "SELECT p.id, d.part, d.address.city, d.tags FROM probes p LEFT"
                                        + " JOIN dim FOR SYSTEM_TIME AS OF p.pt AS d ON p.id = d.id"))
                .containsExactly(
                        "1, a, Oslo, [x, null]",
                        "1, b, null, null",
                        "2, a, Rome, []",
                        "3, null, null, null",
                        "null, null, null, null");
    }

    @Test
    void aRunningJoinSeesAppendsDeletesAndNewColumns() {
        Table dim = create("dim", "id BIGINT, name STRING");
        dim.append(Row.of(1L, "old"));
        sql.run(
                "CREATE TEMPORARY TABLE ticks (id BIGINT, pt AS PROCTIME()) WITH ('connector' ="
                        + " 'datagen', 'rows-per-second' = '200', 'fields.id.min' = '1',"
                        + " 'fields.id.max' = '2')");

        try (Sql.Running join =
                sql.follow(
                        JOIN.replace("probes", "ticks"),
                        "/*+ OPTIONS('scan.poll-interval' = '10 ms') */")) {
            Await.until("the first version shows", () -> join.take(20).contains("1, old"));
            dim.delete(row -> true);
            Await.until("the delete shows", () -> join.take(20).contains("1, null"));
            sql.run("ALTER TABLE dim ADD extra INT");
            dim.append(Row.of(1L, "new", 5));
            Await.until("the append shows", () -> join.take(20).contains("1, new"));
        }
        Await.until(
                "the cache's thread ends",
                () ->
                        Thread.getAllStackTraces().keySet().stream()
                                .noneMatch(
                                        t ->
                                                t.getName().startsWith("deltaj-lookup")
                                                        && t.getName().contains("ticks")));
    }

    @Test
    void literalsMatchByValueWhateverTheirType() {
        create(
                        "dim",
                        "id BIGINT, n BIGINT, s SMALLINT, price DECIMAL(10,2), f FLOAT, x DOUBLE,"
                                + " name STRING, b BYTES, flag BOOLEAN, d DATE, ts TIMESTAMP(6), ltz"
                                + " TIMESTAMP_LTZ(6)")
                .append(
                        Row.of(
                                1L,
                                7L,
                                (short) 7,
                                new BigDecimal("1.50"),
                                0.5f,
                                2.0,
                                "é",
                                new byte[] {1},
                                true,
                                LocalDate.of(2020, 1, 2),
                                LocalDateTime.of(2020, 1, 2, 3, 4, 5),
                                Instant.parse("2020-01-02T03:04:05Z")));

        assertThat(
                        sql.rows(
                                """
                                SELECT p.id FROM probes p JOIN dim FOR SYSTEM_TIME AS OF p.pt AS d ON p.id = d.id
                                AND d.n = 7 AND d.s = 7 AND d.price = 1.5 AND d.f = 0.5 AND d.x = 2 AND d.name = 'é' AND d.b = x'01'
                                AND d.flag = TRUE AND d.d = DATE '2020-01-02' AND d.ts = TIMESTAMP '2020-01-02 03:04:05'
                                AND d.ltz = TIMESTAMP '2020-01-02 03:04:05'\
                                """))
                .containsExactly("1");
    }

    @Test
    void keysOfEverySimpleTypeMatchBetweenTwoTables() {
        String columns =
                "price DECIMAL(38,2), x DOUBLE, name STRING, b BYTES, d DATE, ts TIMESTAMP(6)";
        Row row =
                Row.of(
                        new BigDecimal("1.50"),
                        0.0,
                        "a long name é",
                        new byte[] {1},
                        LocalDate.of(1, 1, 1),
                        LocalDateTime.of(2020, 1, 2, 3, 4, 5, 6000));
        create("dim", columns).append(row);
        Row other = Row.copy(row);
        other.setField(5, LocalDateTime.of(2020, 1, 2, 3, 4, 5, 7000));
        row.setField(1, -0.0);
        create("facts", columns).append(row, other);

        assertThat(
                        Sql.batch(warehouse)
                                .rows(
                                        """
                                        SELECT d.name FROM (SELECT *, PROCTIME() AS pt FROM facts) f JOIN dim FOR SYSTEM_TIME AS OF f.pt AS d
                                        ON f.price = d.price AND f.x = d.x AND f.name = d.name AND f.b = d.b AND f.d = d.d AND f.ts = d.ts\
                                        """))
                .containsExactly("a long name é");
    }

    @Test
    void aTableOverTheLimitFailsUnlessAFilterSkipsEnoughOfIt() {
        create("dim", "id BIGINT, name STRING, part INT", "part")
                .append(Row.of(1L, "small", 1), Row.of(2L, "x".repeat(5000), 2));
        String hint = "/*+ OPTIONS('lookup.max-size' = '4 kb') */";

        assertThat(sql.error(JOIN, hint)).contains("default.db/dim", "'lookup.max-size' is 4 kb");
        assertThat(sql.rows(JOIN + " AND d.part < 2", hint))
                .containsExactly("1, small", "2, null", "3, null", "null, null");
    }

    @Test
    void aTableWithAWatermarkCanBeLookedUpThroughLikeAndAtAVersion() {
        sql.run(
                "CREATE TABLE dim (id BIGINT, name STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts,"
                        + " PRIMARY KEY (id) NOT ENFORCED)");
        Table dim = TestTables.open(warehouse.resolve("default.db/dim"));
        long version = dim.append(Row.of(1L, "one", null));
        dim.append(Row.of(2L, "two", null));

        sql.run(
                "CREATE TEMPORARY TABLE plain WITH ('scan.version' = '%s') LIKE dim (EXCLUDING"
                        + " WATERMARKS)",
                version);

        assertThat(sql.error(JOIN, ""))
                .as("Flink's own limit")
                .contains("__TEMPORAL_JOIN_CONDITION");
        assertThat(sql.rows(JOIN.replace("dim", "plain"), ""))
                .containsExactly("1, one", "2, null", "3, null", "null, null");
    }

    @Test
    void aTimestampPinsTheVersion() throws IOException {
        Table dim = create("dim", "id BIGINT, name STRING");
        dim.append(Row.of(1L, "one"));
        dim.append(Row.of(2L, "two"));
        for (int version = 0; version < 3; version++) {
            Files.setLastModifiedTime(
                    Path.of(dim.path(), "_delta_log", "0".repeat(19) + version + ".json"),
                    FileTime.from(Instant.parse("2020-01-0" + (version + 1) + "T00:00:00Z")));
        }

        assertThat(sql.rows(JOIN, "/*+ OPTIONS('scan.timestamp' = '2020-01-02 12:00:00') */"))
                .containsExactly("1, one", "2, null", "3, null", "null, null");
    }

    @Test
    void whatALookupCannotDoIsRefusedWhenItIsPlanned() {
        create("dim", "id BIGINT, name STRING, tags ARRAY<INT>");
        sql.run(
                "CREATE TEMPORARY TABLE gone (id BIGINT, name STRING) WITH ('connector' = 'deltaj',"
                        + " 'path' = '%s')",
                warehouse.resolve("nowhere"));

        assertThat(sql.error("EXPLAIN " + JOIN, "/*+ OPTIONS('scan.start-version' = '0') */"))
                .contains("lookup join", "'scan.start-version'");
        assertThat(sql.error("EXPLAIN " + JOIN, "/*+ OPTIONS('scan.timestamp' = '01/02/2025') */"))
                .contains("'scan.timestamp'");
        assertThat(sql.error("EXPLAIN " + JOIN.replace("dim", "gone"), "")).contains("nowhere");
        assertThat(
                        sql.error(
                                "EXPLAIN SELECT d.name FROM (SELECT ARRAY[CAST(id AS INT)] AS tags,"
                                        + " pt FROM probes) p JOIN dim FOR SYSTEM_TIME AS OF p.pt AS d"
                                        + " ON p.tags = d.tags"))
                .contains("cannot use `tags`");
    }
}
