package io.deltaj.flink.table.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Each random filter runs on the table and on a stream of its rows, into which nothing can be
 * pushed. Files have so few rows that their bounds lie on the literals.
 */
class PushdownPropertyTest {
    private static final long SEED = Long.getLong("deltaj.seed", 1);
    private static final int FILTERS = Integer.getInteger("deltaj.filters", 20);
    private static final int FILTERS_PER_QUERY = 20;
    private static final String LONG_TEXT = "a".repeat(32);

    private record Column(
            String name, String stored, String declared, List<?> values, List<String> literals) {}

    private static final List<Column> COLUMNS =
            List.of(
                    new Column(
                            "p",
                            "STRING",
                            "STRING",
                            List.of("a", "a b", "b"),
                            List.of("'a'", "'a b'", "''")),
                    new Column(
                            "i",
                            "INT",
                            "BIGINT",
                            List.of(-1, 0, 1, Integer.MAX_VALUE),
                            List.of("0", "0.5", "1", "2147483647", "3000000000")),
                    new Column(
                            "d",
                            "DOUBLE",
                            "DOUBLE",
                            List.of(-0.0, 0.0, 1.5, Double.NaN, Double.NEGATIVE_INFINITY),
                            List.of("0", "1.5", "-1E0", "2E0")),
                    new Column(
                            "f",
                            "FLOAT",
                            "FLOAT",
                            List.of(0.1f, 1f, Float.NaN),
                            List.of("0.1", "CAST(0.1 AS FLOAT)", "1E0")),
                    new Column(
                            "m",
                            "DECIMAL(5,2)",
                            "DECIMAL(7,3)",
                            List.of(new BigDecimal("1.25"), new BigDecimal("-1.00")),
                            List.of("1.25", "1.251", "-1")),
                    new Column(
                            "x",
                            "STRING",
                            "STRING",
                            List.of("", "b", LONG_TEXT + "😀", LONG_TEXT + "\uFFFD", "é"),
                            List.of("''", "'b'", "'b '", "'é'", "'" + LONG_TEXT + "z'")),
                    new Column(
                            "day_",
                            "DATE",
                            "DATE",
                            List.of(
                                    LocalDate.of(1, 1, 1),
                                    LocalDate.of(2025, 1, 1),
                                    LocalDate.of(9999, 12, 31)),
                            List.of("DATE '2025-01-01'", "DATE '0001-01-01'")),
                    new Column(
                            "ms",
                            "TIMESTAMP(6)",
                            "TIMESTAMP(3)",
                            List.of(
                                    LocalDateTime.parse("1969-12-31T23:59:59.999999"),
                                    LocalDateTime.parse("2025-01-01T00:00:00.000900")),
                            List.of(
                                    "TIMESTAMP '1969-12-31 23:59:59.999'",
                                    "TIMESTAMP '2025-01-01 00:00:00'",
                                    "TIMESTAMP '2025-01-01 00:00:00.000500'")),
                    new Column(
                            "us",
                            "TIMESTAMP_LTZ(6)",
                            "TIMESTAMP_LTZ(6)",
                            List.of(
                                    Instant.parse("2025-01-01T00:00:00.000900Z"),
                                    Instant.parse("2025-01-01T05:00:00Z")),
                            List.of(
                                    "TIMESTAMP '2025-01-01 09:00:00.000500'",
                                    "CAST('2025-01-01 09:00:00.000900' AS TIMESTAMP_LTZ(6))",
                                    "TO_TIMESTAMP_LTZ(1735707600000, 3)")),
                    new Column(
                            "s",
                            "ROW<a INT>",
                            "ROW<a INT>",
                            List.of(Row.of(1), Row.of(5), Row.of((Object) null)),
                            List.of("1", "3", "5")));

    private final Random random = new Random(SEED);
    @TempDir Path warehouse;

    @Test
    void skippingByStatisticsNeverChangesAResult() {
        compare("p");
    }

    @Test
    void filtersThatPartitionsDecideNeverChangeAResult() {
        compare("p", "i", "d", "f", "m", "x", "day_", "ms", "us");
    }

    private void compare(String... partitionBy) {
        Path path = warehouse.resolve("t");
        var table =
                TestTables.create(
                        path,
                        columns(Column::stored),
                        Map.of("delta.columnMapping.mode", "name"),
                        partitionBy);
        table.commit(
                "WRITE",
                IntStream.range(0, 12)
                        .mapToObj(file -> table.write(List.of(row(2 * file), row(2 * file + 1))))
                        .flatMap(List::stream)
                        .toList());
        Sql sql =
                Sql.with(
                                warehouse,
                                Map.of(
                                        "parallelism.default",
                                        "1",
                                        "execution.runtime-mode",
                                        "batch"))
                        .set("table.local-time-zone", "Asia/Tokyo");
        sql.run(
                "CREATE TEMPORARY TABLE t (%s) PARTITIONED BY (%s) WITH ('connector' = 'deltaj',"
                        + " 'path' = '%s')",
                columns(Column::declared), String.join(", ", partitionBy), path);
        sql.tables()
                .createTemporaryView("plain", sql.tables().toDataStream(sql.tables().from("t")));

        int selective = 0;
        for (int done = 0; done < FILTERS; done += FILTERS_PER_QUERY) {
            List<String> filters =
                    IntStream.range(0, FILTERS_PER_QUERY).mapToObj(i -> filter(2)).toList();
            List<List<Integer>> pushed = matches(sql, "t", filters);
            List<List<Integer>> expected = matches(sql, "plain", filters);
            for (int i = 0; i < filters.size(); i++) {
                assertThat(pushed.get(i))
                        .as("seed %s: %s", SEED, filters.get(i))
                        .isEqualTo(expected.get(i));
                selective += expected.get(i).size() % 24 == 0 ? 0 : 1;
            }
        }
        assertThat(selective).isGreaterThan(FILTERS / 3);
    }

    private static String columns(Function<Column, String> type) {
        return COLUMNS.stream()
                .map(c -> ", " + c.name() + " " + type.apply(c))
                .collect(Collectors.joining("", "id INT", ""));
    }

    private static List<List<Integer>> matches(Sql sql, String table, List<String> filters) {
        String query =
                IntStream.range(0, filters.size())
                        .mapToObj(
                                i ->
                                        "SELECT %d, id FROM %s WHERE %s"
                                                .formatted(i, table, filters.get(i)))
                        .collect(Collectors.joining(" UNION ALL "));
        List<Row> rows = sql.collect(query);
        return IntStream.range(0, filters.size())
                .mapToObj(
                        i ->
                                rows.stream()
                                        .filter(row -> row.getField(0).equals(i))
                                        .map(row -> row.<Integer>getFieldAs(1))
                                        .sorted()
                                        .toList())
                .toList();
    }

    private Row row(int id) {
        List<Object> fields = new ArrayList<>(Arrays.asList(id));
        COLUMNS.forEach(
                column -> fields.add(random.nextInt(5) == 0 ? null : pick(column.values())));
        return Row.of(fields.toArray());
    }

    private String filter(int depth) {
        return switch (depth == 0 ? 9 : random.nextInt(9)) {
            case 0 -> "(%s AND %s)".formatted(filter(depth - 1), filter(depth - 1));
            case 1 -> "(%s OR %s)".formatted(filter(depth - 1), filter(depth - 1));
            case 2 -> "NOT (%s)".formatted(filter(depth - 1));
            case 3 -> "(%s) IS NOT TRUE".formatted(filter(depth - 1));
            default -> "(" + comparison() + ")";
        };
    }

    private String comparison() {
        Column column = pick(COLUMNS);
        String name = column.name().equals("s") ? "s.a" : column.name();
        String literal = pick(column.literals());
        return switch (random.nextInt(10)) {
            case 0 -> name + pick(List.of(" IS NULL", " IS NOT NULL"));
            case 1 -> "%s IN (%s, %s)".formatted(name, literal, pick(column.literals()));
            case 2 -> "%s BETWEEN %s AND %s".formatted(name, literal, pick(column.literals()));
            case 3 -> pick(List.of("x LIKE 'a%'", "p LIKE 'a %'", "x NOT LIKE 'b%'", "x LIKE '_'"));
            default -> name + pick(List.of(" = ", " <> ", " < ", " <= ", " > ", " >= ")) + literal;
        };
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
