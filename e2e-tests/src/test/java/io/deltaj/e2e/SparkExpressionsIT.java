package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;

import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The results that the unit tests demand of deltaj's evaluator are the ones Spark gives. */
class SparkExpressionsIT {
    private static final Path RESULTS =
            Path.of("../flink-connector-deltaj/src/test/resources/io/deltaj/log/expr/results.txt");
    private static final String ROW =
            """
            VALUES (7, CAST(NULL AS INT), 'a\uD83D\uDE42b c', CAST(12.35 AS DECIMAL(9,2)), double('NaN'), DATE'2024-02-29',
              TIMESTAMP'2024-02-29 23:30:05.0009', TIMESTAMP_NTZ'1969-12-31 23:59:59.999999', named_struct('c`d', 5L), array('x', 'y'))
            AS t(i, n, s, price, nan, day, ts, ntz, `a b`, tags)
            """;

    @Test
    void sparkAgreesOnEveryExpression() throws Exception {
        List<String> cases =
                Files.readAllLines(RESULTS).stream()
                        .filter(line -> line.contains(" ==> "))
                        .toList();
        assertThat(cases).hasSizeGreaterThan(100);

        SoftAssertions.assertSoftly(
                all -> {
                    for (String line : cases) {
                        String[] sides = line.split(" ==> ", 2);
                        all.assertThat(sparkResult(sides[0])).as(sides[0]).isEqualTo(sides[1]);
                    }
                });
    }

    private static String sparkResult(String expression) {
        List<Object> row;
        try {
            row =
                    Spark.sql(
                                    "SELECT typeof(x), CAST(x AS STRING) FROM (SELECT "
                                            + expression
                                            + "\n AS x FROM "
                                            + ROW
                                            + ")")
                            .get(0);
        } catch (AssertionError refused) {
            return "error";
        }
        String type =
                switch (row.get(0).toString()) {
                    case "tinyint" -> "byte";
                    case "smallint" -> "short";
                    case "int" -> "integer";
                    case "bigint" -> "long";
                    default -> row.get(0).toString();
                };
        return type + ":" + (row.get(1) == null ? "null" : "[" + row.get(1) + "]");
    }
}
