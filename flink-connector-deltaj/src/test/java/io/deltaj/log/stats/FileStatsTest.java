package io.deltaj.log.stats;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.json.Json;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

class FileStatsTest {
    private static final String TOP = Character.toString(Character.MAX_CODE_POINT);
    private static final String WIDE = "p INT, a INT, s ROW<x INT, y ARRAY<INT>, w INT>, b BOOLEAN";

    @TempDir Path folder;
    private int tables;

    @Test
    void aShortenedStringIsStillABoundInUtf8OrderOrAbsent() {
        String letters = "a".repeat(31);
        assertThat(bounds("STRING", letters + "b🙂")).containsExactly(letters + "b", letters + "c");
        assertThat(bounds("STRING", letters + "🙂🙂"))
                .containsExactly(letters + "🙂", letters + "🙃");
        assertThat(bounds("STRING", letters + "\uD7FFx")).endsWith(letters + "\uE000");
        assertThat(bounds("STRING", "a" + TOP.repeat(99))).endsWith("b");
        assertThat(bounds("STRING", TOP.repeat(99))).containsExactly(TOP.repeat(32), null);
        assertThat(bounds("STRING", "🙂", "\uFFEE")).containsExactly("\uFFEE", "🙂");
    }

    @Test
    void numbersThatJsonCannotHoldLeaveTheirBoundOut() {
        assertThat(bounds("DOUBLE", 1.0, Double.NaN)).containsExactly(null, null);
        assertThat(bounds("FLOAT", 1.5f, Float.POSITIVE_INFINITY))
                .containsExactly(new BigDecimal("1.5"), null);
        assertThat(stats("c DOUBLE", Map.of(), Row.of(0.0), Row.of(-0.0)))
                .contains("\"minValues\":{\"c\":-0.0},\"maxValues\":{\"c\":0.0}");
        BigDecimal largest = new BigDecimal("9".repeat(29) + "." + "9".repeat(9));
        assertThat(bounds("DECIMAL(38, 9)", largest, largest.negate()))
                .containsExactly(largest.negate(), largest);
    }

    @Test
    void timesAreExact() {
        assertThat(
                        bounds(
                                "TIMESTAMP_LTZ(6)",
                                Instant.parse("0001-01-01T00:00:00Z"),
                                Instant.EPOCH.minusNanos(1000)))
                .containsExactly("0001-01-01T00:00:00.000Z", "1969-12-31T23:59:59.999999Z");
        assertThat(bounds("DATE", LocalDate.of(9999, 12, 31), LocalDate.of(10000, 1, 1)))
                .containsExactly("9999-12-31", null);
    }

    @Test
    void theTablesPropertiesChooseTheColumns() {
        Row row = Row.of(1, 2, Row.of(3, null, 4), true);
        assertThat(stats(WIDE, Map.of("delta.dataSkippingNumIndexedCols", "3"), row))
                .isEqualTo(
                        """
                        {"numRecords":1,"minValues":{"a":2,"s":{"x":3}},"maxValues":{"a":2,"s":{"x":3}},\
                        "nullCount":{"a":0,"s":{"x":0,"y":1}}}\
                        """);
        assertThat(stats(WIDE, Map.of("delta.dataSkippingStatsColumns", "A, s.`w`"), row))
                .isEqualTo(
                        """
                        {"numRecords":1,"minValues":{"a":2,"s":{"w":4}},"maxValues":{"a":2,"s":{"w":4}},\
                        "nullCount":{"a":0,"s":{"w":0}}}\
                        """);
        assertThat(stats(WIDE, Map.of("delta.dataSkippingNumIndexedCols", "0"), row))
                .isEqualTo("{\"numRecords\":1}");
    }

    @Test
    void wideningKeepsEveryDigitAndSurvivesDamage() {
        String bounds = "\"minValues\":{\"a\":-0.0,\"b\":{\"c\":0.12345678901234567890123}}";
        assertThat(
                        FileStats.withWideBounds(
                                "{\"tightBounds\":true," + bounds + ",\"numRecords\":9}", 9))
                .isEqualTo("{\"numRecords\":9," + bounds + ",\"tightBounds\":false}");
        assertThat(FileStats.withWideBounds("{" + bounds.substring(0, 20), 9))
                .isEqualTo("{\"numRecords\":9,\"tightBounds\":false}");
    }

    @Test
    void malformedStatisticsCountAsUnknown() {
        AddFile file = AddFile.of("f", Map.of(), 1, 0);
        for (String json : List.of("", "null", "[1]", "{\"numRecords\":\"x\"}", "{\"numRec")) {
            assertThat(FileStats.numRecords(file.withStats(json))).isEmpty();
            assertThat(FileStats.parse(json, List.of()).rowCount()).isEqualTo(-1);
        }
    }

    private Object[] bounds(String type, Object... values) {
        Row[] rows = Arrays.stream(values).map(Row::of).toArray(Row[]::new);
        Map<String, Object> json = Json.parseObject(stats("c " + type, Map.of(), rows));
        return new Object[] {
            ((Map<?, ?>) json.getOrDefault("minValues", Map.of())).get("c"),
            ((Map<?, ?>) json.getOrDefault("maxValues", Map.of())).get("c")
        };
    }

    private String stats(String columns, Map<String, String> properties, Row... rows) {
        String[] partitions = columns.equals(WIDE) ? new String[] {"p"} : new String[0];
        Table table =
                TestTables.create(folder.resolve("t" + tables++), columns, properties, partitions);
        return table.write(List.of(rows)).get(0).stats();
    }
}
