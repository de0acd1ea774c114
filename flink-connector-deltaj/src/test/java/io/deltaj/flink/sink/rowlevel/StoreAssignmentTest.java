package io.deltaj.flink.sink.rowlevel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.log.expr.Values;
import io.deltaj.storage.Location;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.types.logical.LogicalType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.time.ZoneId;
import java.util.List;

class StoreAssignmentTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            BIGINT | 2147483647 | INT | 2147483647
            DOUBLE | -0.0 | INT | 0
            DOUBLE | -1.9 | INT | -1
            DECIMAL(5, 2) | 127.99 | TINYINT | 127
            DECIMAL(5, 3) | 1.005 | DECIMAL(3, 2) | 1.01
            DOUBLE | -1e39 | FLOAT | -Infinity
            STRING | 12 | SMALLINT | 12
            TIMESTAMP(3) | 2024-01-02 23:59:59 | DATE | 2024-01-02
            TIMESTAMP_LTZ(3) | 2024-01-02 23:30:00Z | DATE | 2024-01-03
            DATE | 2024-01-02 | TIMESTAMP_LTZ(6) | 2024-01-01T23:00:00Z
            """)
    void aValueIsCastAsInSpark(String from, String value, String to, String stored) {
        assertThat(store(from, value, to)).hasToString(stored);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            BIGINT | 2147483648 | INT
            INT | 128 | TINYINT
            DOUBLE | NaN | BIGINT
            DECIMAL(5, 2) | 128.00 | TINYINT
            DECIMAL(5, 3) | 9.995 | DECIMAL(3, 2)
            STRING | x | INT
            STRING | 1.5 | INT
            """)
    void aValueThatOverflowsOrIsMalformedIsABadRow(String from, String value, String to) {
        assertThatThrownBy(() -> store(from, value, to))
                .isInstanceOf(BadRowException.class)
                .hasMessageContaining("column `c`");
    }

    private static Object store(String from, String text, String to) {
        LogicalType given = TestTables.rowType("c " + from).getTypeAt(0);
        Object value =
                FlinkValues.toFlink(
                        Values.cast(text, Schemas.of("c " + from).get(0).type()), given);
        Object stored =
                new StoreAssignment(Location.parse("/t"), ZoneId.of("Europe/Oslo"), false, false)
                        .to(List.of("c"), Schemas.of("c " + to).get(0).type(), given)
                        .apply(value, null);
        return FlinkValues.toDelta(stored, TestTables.rowType("c " + to).getTypeAt(0));
    }
}
