package io.deltaj.log.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IntervalValuesTest {

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            textBlock =
                    """
                    YEAR_MONTH | INTERVAL '1-6' YEAR TO MONTH          | 18
                    YEAR_MONTH | INTERVAL '-0-1' YEAR TO MONTH         | -1
                    YEAR_MONTH | INTERVAL '-178956970-8' YEAR TO MONTH | -2147483648
                    DAY_TIME   | INTERVAL '0 00:01:30' DAY TO SECOND   | 90000000
                    DAY_TIME   | INTERVAL '-0 00:00:00.5' DAY TO SECOND | -500000
                    DAY_TIME   | INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND | -9223372036854775808
                    """)
    void literalsAreReadAndWritten(IntervalType type, String text, long stored) {
        assertThat(IntervalValues.toStored(IntervalValues.parse(text, type))).isEqualTo(stored);
        assertThat(IntervalValues.format(IntervalValues.fromStored(type, stored))).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            textBlock =
                    """
                    YEAR_MONTH | INTERVAL '2' YEAR                  | 24
                    YEAR_MONTH | interval -'14' month               | -14
                    DAY_TIME   | INTERVAL '1 02' DAY TO HOUR        | 93600000000
                    DAY_TIME   | INTERVAL '26:01' HOUR TO MINUTE    | 93660000000
                    DAY_TIME   | INTERVAL '01:30.25' MINUTE TO SECOND | 90250000
                    """)
    void narrowerLiteralsAreRead(IntervalType type, String text, long stored) {
        assertThat(IntervalValues.toStored(IntervalValues.parse(text, type))).isEqualTo(stored);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            textBlock =
                    """
                    year             | 24           | INTERVAL '2' YEAR
                    month            | -14          | INTERVAL '-14' MONTH
                    day              | 86400000000  | INTERVAL '1' DAY
                    day to hour      | 93600000000  | INTERVAL '1 02' DAY TO HOUR
                    hour             | -7200000000  | INTERVAL '-02' HOUR
                    hour to minute   | 93660000000  | INTERVAL '26:01' HOUR TO MINUTE
                    minute to second | 90250000     | INTERVAL '01:30.25' MINUTE TO SECOND
                    second           | 1500000      | INTERVAL '01.5' SECOND
                    """)
    void valueIsSpeltInTheUnitsOfItsColumn(String units, long stored, String text) {
        String json =
                "{\"type\":\"struct\",\"fields\":[{\"name\":\"c\",\"type\":\"interval %s\",\"nullable\":true,\"metadata\":{}}]}";
        StructField column = ((StructType) SchemaJson.parseType(json.formatted(units))).get(0);
        Object value = IntervalValues.fromStored((IntervalType) column.type(), stored);

        assertThat(IntervalValues.format(value, column)).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            textBlock =
                    """
                    YEAR_MONTH | 18
                    YEAR_MONTH | INTERVAL '1' DAY
                    YEAR_MONTH | INTERVAL '178956970-8' YEAR TO MONTH
                    DAY_TIME   | INTERVAL '1 02' DAY TO SECOND
                    """)
    void otherTextIsRefused(IntervalType type, String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> IntervalValues.parse(text, type))
                .withMessageContaining(text);
    }
}
