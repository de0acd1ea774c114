package io.deltaj.flink.data.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.delta.kernel.expressions.Column;
import io.delta.kernel.expressions.Literal;
import io.delta.kernel.expressions.Predicate;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.json.Json;
import io.deltaj.log.stats.FileFilter;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.storage.InputFile;
import io.deltaj.testing.KernelTables;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.RowText;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;

class PartitionsAndStatisticsTest {
    @TempDir Path dir;

    @Test
    void awkwardPartitionValuesComeBackInBothEnginesAndStayInsideTheTable() {
        Table table = TestTables.create(dir.resolve("t"), "id INT, p STRING", "p");
        List<String> values =
                Arrays.asList(
                        "a/b",
                        "a b",
                        "a+b",
                        "x:y",
                        "%20",
                        "100%",
                        "..",
                        "../../x",
                        "🙂",
                        "null",
                        "x".repeat(999),
                        null,
                        "");
        List<Row> rows = new ArrayList<>();
        values.forEach(value -> rows.add(Row.of(rows.size(), value)));

        table.append(rows);

        rows.get(rows.size() - 1).setField(1, null);
        assertBothEnginesRead(table, rows);
        assertThat(table.files())
                .hasSize(values.size() - 1)
                .allMatch(
                        f ->
                                table.log()
                                        .root()
                                        .resolveUri(f.path())
                                        .parent()
                                        .parent()
                                        .equals(table.log().root()));
    }

    @Test
    void everyTypeOfPartitionColumnComesBackInBothEngines() {
        Table table =
                TestTables.create(
                        dir,
                        "id INT, a BOOLEAN, b TINYINT, c BIGINT, d FLOAT, e DOUBLE, f"
                                + " DECIMAL(38,9), g DATE, h TIMESTAMP(6), i BYTES",
                        "a",
                        "b",
                        "c",
                        "d",
                        "e",
                        "f",
                        "g",
                        "h",
                        "i");
        List<Row> rows =
                List.of(
                        Row.of(
                                1,
                                true,
                                (byte) -128,
                                Long.MIN_VALUE,
                                Float.NaN,
                                -0.0,
                                new BigDecimal("0.000000001"),
                                LocalDate.of(1, 1, 1),
                                LocalDateTime.parse("2025-01-31T01:02:03.000900"),
                                new byte[] {65}),
                        Row.of(
                                2,
                                true,
                                (byte) -128,
                                Long.MIN_VALUE,
                                Float.NaN,
                                0.0,
                                new BigDecimal("0.000000001"),
                                LocalDate.of(1, 1, 1),
                                LocalDateTime.parse("2025-01-31T01:02:03.000900"),
                                new byte[] {65}),
                        Row.of(3, null, null, null, null, null, null, null, null, null));

        table.append(rows);

        assertBothEnginesRead(table, rows);
    }

    @Test
    void anInstantIsTheSameAsPartitionAndDataWhateverTheZoneAndLocale() {
        TimeZone zone = TimeZone.getDefault();
        Locale locale = Locale.getDefault();
        Instant time = Instant.parse("2024-03-31T01:30:00.000900Z");
        try {
            TimeZone.setDefault(TimeZone.getTimeZone("Asia/Kathmandu"));
            Locale.setDefault(Locale.forLanguageTag("tr-TR"));
            Table table =
                    TestTables.create(
                            dir, "ID TIMESTAMP_LTZ(6), TIME_P TIMESTAMP_LTZ(6)", "TIME_P");
            table.append("id TIMESTAMP_LTZ(6), time_p TIMESTAMP_LTZ(6)", Row.of(time, time));
            TimeZone.setDefault(TimeZone.getTimeZone("America/St_Johns"));

            assertBothEnginesRead(table, List.of(Row.of(time, time)));
        } finally {
            TimeZone.setDefault(zone);
            Locale.setDefault(locale);
        }
    }

    @Test
    void statisticsNeverMakeAnEngineSkipAValueThatIsThere() {
        String highest = Character.toString(Character.MAX_CODE_POINT);
        BigDecimal largest = new BigDecimal("9".repeat(29) + '.' + "9".repeat(9));
        assertFound("STRING", "a".repeat(32) + "🙂", Literal.ofString("a".repeat(32) + "🙂"));
        assertFound("STRING", highest.repeat(99), Literal.ofString(highest.repeat(99)));
        assertFound("DECIMAL(38,9)", largest, Literal.ofDecimal(largest, 38, 9));
        for (double number :
                new double[] {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY}) {
            assertFound("DOUBLE", number, Literal.ofDouble(number));
        }
        // Kernel parses the bound -0.0 as 0.0, which SQL holds equal.
        assertFound("DOUBLE", -0.0, Literal.ofDouble(0.0));
        for (LocalDate day : List.of(LocalDate.of(1, 1, 1), LocalDate.of(9999, 12, 31))) {
            assertFound("DATE", day, Literal.ofDate((int) day.toEpochDay()));
        }
        for (String text : List.of("2025-01-31T00:00:00.000900Z", "1969-12-31T23:59:59.999999Z")) {
            Instant time = Instant.parse(text);
            assertFound(
                    "TIMESTAMP_LTZ(6)",
                    time,
                    Literal.ofTimestamp(Long.parseLong(RowText.of(time))));
        }
    }

    @Test
    void statisticsAreExactAndLetAnotherEngineSkip() {
        Table table = TestTables.create(dir, "n INT, s ROW<t STRING>, a ARRAY<INT>");
        table.append(Row.of(3, Row.of("b"), null), Row.of(-1, null, new Integer[0]));

        assertThat(Json.parseObject(table.files().get(0).stats()))
                .containsAllEntriesOf(
                        Json.parseObject(
                                """
                                {"numRecords":2, "minValues":{"n":-1,"s":{"t":"b"}}, "maxValues":{"n":3,"s":{"t":"b"}},
                                 "nullCount":{"n":0,"s":{"t":1},"a":1}}\
                                """));
        assertThat(KernelTables.lines(dir, new Predicate(">", new Column("n"), Literal.ofInt(3))))
                .isEmpty();
    }

    @Test
    void thePropertiesChoosePrefixCodecAndMaterializedPartitionColumns() throws IOException {
        Map<String, String> properties =
                Map.of(
                        "delta.randomizeFilePrefixes", "true",
                        "delta.randomPrefixLength", "5",
                        "delta.parquet.compression.codec", "zstd",
                        "delta.feature.materializePartitionColumns", "supported");
        Table table = TestTables.create(dir, "p STRING, id INT", properties, "p");

        table.append(Row.of("x", 1));

        AddFile file = table.files().get(0);
        assertThat(file.path()).matches("\\w{5}/part-.*\\.zstd\\.parquet");
        try (InputFile in =
                table.log().storage().open(table.log().root().resolveUri(file.path()))) {
            assertThat(ParquetFooter.read(in).fields()).map(Field::name).containsExactly("id", "p");
        }
        assertThat(table.rows()).containsExactly(Row.of("x", 1));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "delta.parquet.compression.codec",
                "delta.randomizeFilePrefixes",
                "delta.randomPrefixLength"
            })
    void aPropertyThatAnotherEngineSetBadlyIsRefusedWithTheTablesName(String key) {
        Map<String, String> properties =
                new HashMap<>(Map.of("delta.randomizeFilePrefixes", "true"));
        properties.put(key, "brotli");
        new RawLog(dir).create(properties);
        Table table = TestTables.open(dir);

        assertThatThrownBy(() -> table.writePlan(table.rowType()))
                .hasMessageContainingAll(table.path(), key, "brotli");
    }

    private void assertFound(String type, Object value, Literal literal) {
        Table table = TestTables.create(dir.resolve("t" + dir.toFile().list().length), "v " + type);
        table.append(Row.of(value));
        Expression filter = Expressions.equal(Expressions.column("v"), Expressions.literal(value));

        assertThat(Json.parseObject(table.files().get(0).stats())).containsKey("numRecords");
        assertThat(
                        FileFilter.of(table.snapshot().getMetadata(), filter)
                                .mayMatch(table.files().get(0)))
                .isTrue();
        assertThat(table.rows(table.readPlan().withFilter(filter))).containsExactly(Row.of(value));
        assertThat(KernelTables.lines(table.path(), new Predicate("=", new Column("v"), literal)))
                .containsExactly(RowText.of(Row.of(value)));
    }

    private static void assertBothEnginesRead(Table table, List<Row> rows) {
        List<String> expected = rows.stream().map(RowText::of).sorted().toList();
        assertThat(table.lines()).isEqualTo(expected);
        assertThat(KernelTables.lines(table.path())).isEqualTo(expected);
    }
}
