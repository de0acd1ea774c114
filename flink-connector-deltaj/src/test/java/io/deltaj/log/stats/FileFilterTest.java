package io.deltaj.log.stats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.util.List;
import java.util.Map;

/** Statistics as other engines write them: cut off, rounded and without NaN. */
class FileFilterTest {
    private static final Metadata TABLE =
            Metadata.of(
                    StructType.of()
                            .add("p", PrimitiveType.INTEGER)
                            .add("i", PrimitiveType.LONG)
                            .add("d", PrimitiveType.DOUBLE)
                            .add("s", PrimitiveType.STRING)
                            .add("cut", PrimitiveType.STRING)
                            .add("ts", PrimitiveType.TIMESTAMP)
                            .add(
                                    new StructField(
                                            "wasDate",
                                            PrimitiveType.TIMESTAMP_NTZ,
                                            true,
                                            Map.of(FieldKeys.TYPE_CHANGES, List.of())))
                            .add("big", new DecimalType(38, 0))
                            .add("empty", PrimitiveType.INTEGER)
                            .add("unknown", PrimitiveType.INTEGER)
                            .add(
                                    new StructField(
                                            "wasFloat",
                                            PrimitiveType.DOUBLE,
                                            true,
                                            Map.of(FieldKeys.TYPE_CHANGES, List.of())))
                            .add(
                                    new StructField(
                                            "folded",
                                            PrimitiveType.STRING,
                                            true,
                                            Map.of(FieldKeys.COLLATIONS, Map.of()))),
                    List.of("p"),
                    Map.of());
    private static final AddFile FILE =
            AddFile.of("f", Map.of("p", "1"), 1, 0)
                    .withStats(
                            """
                            {"numRecords":5,"tightBounds":false,
                             "minValues":{"i":10,"d":1.0,"s":"bb","cut":"a","ts":"2024-01-01T01:00:00.000+01:00",
                               "wasDate":"2024-01-01","big":1e20,"wasFloat":1.1,"folded":"a"},
                             "maxValues":{"i":20,"d":2.0,"s":"dd","cut":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\uFFFD",
                               "ts":"2024-01-01T00:00:00.000Z","wasDate":"2024-01-02","big":1e20,"wasFloat":1.1,
                               "folded":"B"},
                             "nullCount":{"i":0,"s":2,"empty":5}}\
                            """);

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '#',
            textBlock =
                    """
                    i = 9 OR i > 20 OR 10 > i OR i >= 20.5       | false
                    i >= 20 AND i <= 10                          | true
                    i IN (1, 21, NULL)                           | false
                    i IN (1, 15, 21)                             | true
                    i NOT IN (1, NULL)                           | false
                    NOT (i BETWEEN 10 AND 20) OR i IS NULL       | false
                    i <=> 9 OR NOT (empty <=> NULL)              | false
                    p = 2 OR i = 9                               | false
                    p = 1 OR i = 9                               | true
                    i + 1 = 0                                    | true
                    CAST(i AS STRING) < '2'                      | true
                    s < 5                                        | true
                    s LIKE 'e%' OR startswith(s, 'ba')           | false
                    s LIKE 'd_x' AND s IS NULL AND s IS NOT NULL | true
                    empty <> 1 OR empty IS NOT NULL              | false
                    unknown = 1 AND unknown IS NULL              | true
                    d > 5                                        | true
                    d > 5 AND NOT isnan(d)                       | false
                    d BETWEEN 5 AND 6 OR d < 1 OR d = 3          | false
                    ts > '2024-01-01 00:00:00.0005'              | true
                    ts >= '2024-01-01 00:00:00.001'              | false
                    CAST(ts AS DATE) = '2024-01-02'              | false
                    cut = 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa🙂'   | true
                    cut >= 'b'                                   | false
                    wasDate > '2024-01-02 01:00:00'              | false
                    big = 100000000000000000001                  | true
                    big < 99000000000000000000                   | false
                    wasFloat = 1.1F                              | true
                    wasFloat = 1.2F                              | false
                    folded = 'a'                                 | true
                    """)
    void keepsAFileExactlyWhenItMust(String condition, boolean kept) {
        assertThat(filter(condition).mayMatch(FILE)).isEqualTo(kept);
    }

    @Test
    void aMaximumBoundsEveryValueOnceNaNIsRuledOut() {
        String stats =
                "{\"minValues\":{\"d\":2.0},\"maxValues\":{\"d\":2.0},\"nanCount\":{\"d\":%d}}";
        for (String condition : List.of("d > 5", "d <> 2", "NOT (d <= 5)")) {
            assertThat(filter(condition).mayMatch(FILE.withStats(stats.formatted(0)))).isFalse();
            assertThat(filter(condition).mayMatch(FILE.withStats(stats.formatted(1)))).isTrue();
        }
    }

    @Test
    void onlyPartitionValuesShowThatAllRowsMatch() {
        assertThat(filter("P + 1 = 2").matchesAll(FILE)).isTrue();
        assertThat(filter("p = 1 AND i > 0").matchesAll(FILE)).isFalse();
        assertThat(filter("p <> 1").mayMatch(AddFile.of("f", Map.of("p", ""), 1, 0))).isFalse();
    }

    @Test
    void whatIsNoConditionIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> filter("i + 1"))
                .withMessage("(i + 1) is of type long, not a condition.");
    }

    private static FileFilter filter(String condition) {
        return FileFilter.of(TABLE, Expressions.parse(condition));
    }
}
