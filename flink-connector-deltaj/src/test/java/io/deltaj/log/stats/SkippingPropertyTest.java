package io.deltaj.log.stats;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Call;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.Operator;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** Real files of awkward values under random conditions, against evaluating every row. */
class SkippingPropertyTest {
    private static final String COLUMNS =
            "p INT, l BIGINT, f FLOAT, d DOUBLE, m DECIMAL(38, 9), s STRING, dt DATE,"
                    + " ts TIMESTAMP_LTZ(6), b BOOLEAN, n ROW<i INT>";
    private static final List<String> NAMES =
            List.of("p", "l", "f", "d", "m", "s", "dt", "ts", "b", "n.i");
    private static final String LONG_TEXT = "a".repeat(32);
    private static final List<List<?>> VALUES =
            List.of(
                    List.of(-1, 0, 1),
                    List.of(Long.MIN_VALUE, -1L, 0L, (1L << 53) + 1, Long.MAX_VALUE),
                    List.of(Float.NEGATIVE_INFINITY, -0.0f, 0.0f, 1.1f, Float.NaN),
                    List.of(-1.0, -0.0, 0.0, 1.1, 0x1p53, Double.POSITIVE_INFINITY, Double.NaN),
                    Stream.of("-1", "0.000000001", "1.1", "9".repeat(29) + ".999999999")
                            .map(BigDecimal::new)
                            .toList(),
                    List.of(
                            "",
                            "a",
                            LONG_TEXT,
                            LONG_TEXT + "🙂",
                            LONG_TEXT + "\uFFFD",
                            "b%",
                            "\uFFFD",
                            "🙂",
                            Character.toString(Character.MAX_CODE_POINT).repeat(40)),
                    Stream.of("0001-01-01", "1969-12-31", "1970-01-01", "9999-12-31")
                            .map(LocalDate::parse)
                            .toList(),
                    Stream.of(
                                    "0001-01-01T00:00:00Z",
                                    "1969-12-31T23:59:59.999999Z",
                                    "2024-01-01T00:00:00.000500Z",
                                    "2024-01-01T00:00:00.000900Z",
                                    "9999-12-31T23:59:59.999999Z")
                            .map(Instant::parse)
                            .toList(),
                    List.of(false, true),
                    List.of(Integer.MIN_VALUE, 0, 1));

    /** The columns whose values each column can be compared with. */
    private static final String[] PEERS = {
        "012349", "012349", "012349", "012349", "012349", "5", "67", "67", "8", "012349"
    };

    private static final List<Operator> COMPARISONS =
            List.of(
                    Operator.EQUAL,
                    Operator.NULL_SAFE_EQUAL,
                    Operator.LESS,
                    Operator.LESS_OR_EQUAL,
                    Operator.GREATER,
                    Operator.GREATER_OR_EQUAL);

    private final Random random = new Random(11);

    @Test
    void skippingNeverDropsAMatchingRow(@TempDir Path folder) {
        Table table =
                TestTables.create(folder, COLUMNS, Map.of("delta.columnMapping.mode", "name"), "p");
        Metadata metadata = table.snapshot().getMetadata();
        Map<AddFile, List<Row>> files = new LinkedHashMap<>();
        for (int i = 0; i < 40; i++) {
            Object partition = value(0);
            List<Row> rows = Stream.generate(() -> row(partition)).limit(1 + i % 3).toList();
            files.put(table.write(rows).get(0), rows);
        }
        ReadPlan plan = table.readPlan();
        int skippedFiles = 0;
        int skippedGroups = 0;
        for (int round = 0; round < 2000; round++) {
            Expression condition = condition(3);
            Evaluator truth = Evaluator.bind(condition, metadata.schema());
            FileFilter filter = FileFilter.of(metadata, condition);
            ReadPlan filtered = round % 20 == 0 ? plan.withFilter(condition) : null;
            for (Map.Entry<AddFile, List<Row>> entry : files.entrySet()) {
                AddFile file = entry.getKey();
                long matches =
                        entry.getValue().stream().filter(row -> truth.test(access(row))).count();
                // Spark cuts timestamps to milliseconds.
                AddFile cut = file.withStats(file.stats().replaceAll("(\\.\\d{3})\\d+Z", "$1Z"));
                boolean fileSkipped = !filter.mayMatch(file) || !filter.mayMatch(cut);
                boolean groupSkipped =
                        filtered != null && table.read(filtered, FileSlice.of(file)).isEmpty();
                if (fileSkipped || groupSkipped || filter.matchesAll(file)) {
                    assertThat(matches)
                            .as("%s on %s", condition, entry.getValue())
                            .isEqualTo(filter.matchesAll(file) ? entry.getValue().size() : 0);
                }
                skippedFiles += fileSkipped ? 1 : 0;
                skippedGroups += groupSkipped ? 1 : 0;
            }
        }
        assertThat(skippedFiles).isGreaterThan(2000 * 40 / 5);
        assertThat(skippedGroups).isGreaterThan(100 * 40 / 10);
    }

    private static Evaluator.Row access(Row row) {
        return i -> row.getField(i) instanceof Row nested ? access(nested) : row.getField(i);
    }

    private Row row(Object partition) {
        Row row = new Row(NAMES.size());
        row.setField(0, partition);
        for (int column = 1; column < 9; column++) {
            row.setField(column, value(column));
        }
        row.setField(9, random.nextInt(6) == 0 ? null : Row.of(value(9)));
        return row;
    }

    private Object value(int column) {
        List<?> values = VALUES.get(column);
        return random.nextInt(7) == 0 ? null : values.get(random.nextInt(values.size()));
    }

    private Expression condition(int depth) {
        return switch (random.nextInt(depth == 0 ? 1 : 5)) {
            case 1 -> Expressions.not(condition(depth - 1));
            case 2 -> Expressions.and(condition(depth - 1), condition(depth - 1));
            case 3 -> Expressions.or(condition(depth - 1), condition(depth - 1));
            default -> leaf(random.nextInt(NAMES.size()));
        };
    }

    private Expression leaf(int index) {
        Expression column = Expressions.parse(NAMES.get(index));
        Operator comparison = COMPARISONS.get(random.nextInt(COMPARISONS.size()));
        return switch (random.nextInt(9)) {
            case 0 -> Expressions.isNull(column);
            case 1 -> Expressions.in(column, constant(index), constant(index));
            case 2 -> new Call(comparison, constant(index), column);
            case 3 -> Expressions.between(column, constant(index), constant(index));
            case 4 -> special(random.nextInt(6), comparison);
            default -> new Call(comparison, column, constant(index));
        };
    }

    private Expression special(int kind, Operator comparison) {
        return switch (kind) {
            case 0 -> Expressions.parse("b");
            case 1 -> new Call(Operator.STARTS_WITH, Expressions.column("s"), constant(5));
            case 2 -> new Call(Operator.LIKE, Expressions.column("s"), constant(5));
            case 3 -> new Call(comparison, Expressions.parse("CAST(ts AS DATE)"), constant(6));
            case 4 -> new Call(comparison, Expressions.column("l"), Expressions.column("p"));
            default -> Expressions.and(Expressions.parse("NOT isnan(d)"), leaf(3));
        };
    }

    private Expression constant(int column) {
        String peers = PEERS[column];
        int source =
                random.nextBoolean() ? column : peers.charAt(random.nextInt(peers.length())) - '0';
        return Expressions.literal(value(source));
    }
}
