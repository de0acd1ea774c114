package io.deltaj.log.stats;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.schema.SchemaJson;
import io.deltaj.log.schema.StructType;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.util.Map;

/** A bound in a form that its column's type does not have skips no file. */
class ForeignBoundsTest {

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            textBlock =
                    """
                    date          | 19548        | 19558        | c < DATE '2025-01-01'                    | true
                    date          | "19548"      | "19558"      | c < DATE '2025-01-01'                    | true
                    date          | "2023-07-09T23:00:00-01:00" | "2023-07-09T23:00:00-01:00" | c = DATE '2023-07-10' | true
                    date          | "2023-07-10" | "2023-07-20" | c > DATE '2025-01-01'                    | false
                    timestamp     | 1000         | 2000         | c < TIMESTAMP '1971-01-01 00:00:00' AND c > TIMESTAMP '2001-01-01 00:00:00' | true
                    timestamp     | "2023-07-10" | "2023-07-10" | c > TIMESTAMP '2023-07-10 12:00:00'      | true
                    timestamp     | "2023-07-10T01:00:00.000+01:00" | "2023-07-10 01:00:00" | c > TIMESTAMP '2023-07-10 12:00:00' | false
                    timestamp_ntz | 0            | 1999         | c > TIMESTAMP_NTZ '2023-07-10 12:00:00'  | true
                    timestamp_ntz | "2023-07-10T01:00:00-08:00" | "2023-07-10T01:00:00-08:00" | c > TIMESTAMP_NTZ '2023-07-10 08:00:00' | true
                    string        | 9            | 10           | c = '9'                                  | true
                    string        | false        | true         | c = 'TRUE'                               | true
                    string        | ["a"]        | {"b":1}      | c = 'z'                                  | true
                    long          | "10"         | "9"          | c = 9                                    | true
                    long          | false        | true         | c = 9                                    | true
                    long          | 7            | -1           | c = 7                                    | true
                    long          | 7            | 8            | c = 9                                    | false
                    double        | "10.0"       | "9.0"        | c = 9                                    | true
                    decimal(5,2)  | "10.00"      | "9.00"       | c = 9                                    | true
                    decimal(5,2)  | "9.50"       | "10.00"      | c = 9                                    | false
                    decimal(5,2)  | "9.50"       | "10.00"      | c = 9.75                                 | true
                    timestamp_ntz | "2023-07-10 01:00:00.5" | "2023-07-10T01:00:01.000" | c > TIMESTAMP_NTZ '2023-07-10 08:00:00' | false
                    """)
    void onlyBoundsOfTheRightFormSkipAFile(
            String type, String min, String max, String filter, boolean kept) {
        StructType schema = StructType.of().add("c", SchemaJson.parseType('"' + type + '"'));
        AddFile file =
                AddFile.of("a.parquet", Map.of(), 1, 1)
                        .withStats(
                                "{\"numRecords\":2,\"minValues\":{\"c\":%s},\"maxValues\":{\"c\":%s}}"
                                        .formatted(min, max));

        assertThat(FileFilter.of(Metadata.of(schema), Expressions.parse(filter)).mayMatch(file))
                .isEqualTo(kept);
    }
}
