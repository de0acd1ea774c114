package io.deltaj.flink.table.filter;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

class FilterConverterTest {
    /** Where Flink's comparisons and Spark's differ, or where a column is not read as stored. */
    private static final List<String> CONDITIONS =
            List.of(
                    "d > 1",
                    "d > 1.05",
                    "d < 0.0",
                    "d > 0.0",
                    "f <= 0.0",
                    "d <> 1e0",
                    "d NOT IN (0, 1.5)",
                    "d NOT IN (0e0, 1.5e0)",
                    "d IN (0e0, 1e0) IS NOT TRUE",
                    "f NOT IN (0, 2)",
                    "f NOT IN (1.1, 16777217)",
                    "(d > 1e0) IS NOT TRUE",
                    "f = 16777217",
                    "f >= 1.1",
                    "s > '\uFFEE'",
                    "s LIKE 'a.%'",
                    "s NOT IN ('a.b', 'c')",
                    "ts = TIMESTAMP '2024-01-01 00:00:00.001'",
                    "ts <= TIMESTAMP '2024-01-01 00:00:00'",
                    "ts < TIMESTAMP '2024-01-01 00:00:00.001001'",
                    "id IN (1, 3) OR id IS NULL",
                    "3.5 < id");

    @Test
    void aPushedFilterKeepsTheRowsForWhichFlinkFindsItTrue(@TempDir Path folder) {
        Table table =
                TestTables.create(
                        folder.resolve("t"),
                        "id INT, d DOUBLE, f FLOAT, s STRING, ts TIMESTAMP(6)");
        LocalDateTime start = LocalDateTime.of(2024, 1, 1, 0, 0);
        table.append(Row.of(1, Double.NaN, 16777216f, "🙂", start.plusNanos(900_000)));
        table.append(Row.of(2, -0.0, 1.1f, "a.b", start.plusNanos(1_900_000)));
        table.append(Row.of(3, 1.1, Float.NaN, "\uFFFF", start.plusNanos(2_000_000)));
        table.append(Row.of(4, 1.0, null, null, null));
        table.append(Row.of(5, 0.0, -0.0f, null, null));
        Sql sql =
                Sql.batch(folder.resolve("lake"))
                        .run("USE CATALOG default_catalog")
                        .run(
                                "CREATE TEMPORARY TABLE t (id BIGINT, d DOUBLE, f FLOAT, s STRING,"
                                        + " ts TIMESTAMP(3)) WITH ('connector' = 'deltaj', 'path' ="
                                        + " '%s')",
                                table.path());

        List<String> expected = new ArrayList<>();
        for (Row row : sql.collect("SELECT id, " + String.join(", ", CONDITIONS) + " FROM t")) {
            IntStream.range(0, CONDITIONS.size())
                    .filter(i -> Boolean.TRUE.equals(row.getField(i + 1)))
                    .forEach(i -> expected.add(i + ", " + row.getField(0)));
        }
        String filtered =
                IntStream.range(0, CONDITIONS.size())
                        .mapToObj(i -> "SELECT " + i + ", id FROM t WHERE " + CONDITIONS.get(i))
                        .collect(Collectors.joining(" UNION ALL "));
        assertThat(sql.rows(filtered))
                .containsExactlyInAnyOrderElementsOf(expected)
                .hasSizeGreaterThan(20);
    }
}
