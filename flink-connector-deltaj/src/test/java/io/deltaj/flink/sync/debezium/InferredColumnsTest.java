package io.deltaj.flink.sync.debezium;

import static io.deltaj.testing.DebeziumRecord.change;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.testing.DebeziumRecord;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.util.stream.Collectors;
import java.util.stream.IntStream;

class InferredColumnsTest {
    private final ParsedEvents events = new ParsedEvents();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            textBlock =
                    """
            false | BOOLEAN false
            9007199254740993 | BIGINT 9007199254740993
            18446744073709551615 | DECIMAL(20, 0) 18446744073709551615
            123456789012345678901234567890123456789 | STRING 123456789012345678901234567890123456789
            12.50 | DOUBLE 12.5
            -0.0 | DOUBLE -0.0
            0.30000000000000004 | DOUBLE 0.30000000000000004
            -1.0E300 | DOUBLE -1.0E300
            4.9E-324 | DOUBLE 4.9E-324
            1e400 | STRING 1e400
            12345678901234567.89 | DECIMAL(38, 18) 12345678901234567.890000000000000000
            0.12345678901234567890123 | DECIMAL(23, 23) 0.12345678901234567890123
            '7' | STRING 7
            {'a':[1.10,null],'b':{}} | STRING {"a":[1.10,null],"b":{}}
            [] | ARRAY<STRING> []
            [1,null] | ARRAY<BIGINT> [1, null]
            [1,0.5] | ARRAY<DOUBLE> [1.0, 0.5]
            [9007199254740993,0.5] | ARRAY<DECIMAL(38, 18)> [9007199254740993.000000000000000000, 0.500000000000000000]
            [1,'a',[true]] | ARRAY<STRING> [1, a, [true]]
            """)
    void aValueGetsATypeThatHoldsItExactly(String json, String expected) {
        assertThat(events.lastColumn(row("'v':" + json))).isEqualTo(expected);
    }

    @Test
    void sparseRowsShareOneSchemaThatLacksWhatWasAlwaysNull() {
        SourceSchema full = events.row(row("'a':1,'b':[1],'never':null")).schema();

        assertThat(full.isInferred()).isTrue();
        assertThat(full.nullFields()).containsExactly("never");
        assertThat(full.rowType().getFieldNames()).containsExactly("id", "a", "b");
        assertThat(events.row(row("'b':[]")).schema()).isSameAs(full);
        assertThat(events.text(row("'b':null,'a':2"))).isEqualTo("+I id=1, a=2, b=null");
        assertThat(events.row(change("t", "d", "{'id':1}", null, null)).schema()).isSameAs(full);
    }

    @Test
    void aValueOfAnotherTypeDoesNotChangeTheRowsAfterIt() {
        SourceSchema numbers = events.row(row("'v':1")).schema();

        assertThat(events.lastColumn(row("'v':'n/a'"))).isEqualTo("STRING n/a");
        assertThat(events.row(row("'v':2")).schema()).isSameAs(numbers);
    }

    @Test
    void aColumnThatChangesItsCaseIsNotThereTwice() {
        events.row(row("'name':'a'"));

        assertThat(events.text(row("'Name':'b'"))).isEqualTo("+I id=1, Name=b");
    }

    @Test
    void columnsAreLimitedInARowAndInMemory() {
        assertThat(events.text(row(columns("a", 4096))))
                .startsWith("the event has 4097 columns, and the limit is 4096");

        events.row(row(columns("a", 4095)));
        assertThat(events.text(row("'b':1"))).isEqualTo("+I id=1, b=1");
    }

    @Test
    void aRowOfNullsWithoutAKeyIsStillARow() {
        assertThat(events.text(change("t", "c", null, null, "{'a':null}"))).isEqualTo("+I a=null");
    }

    private static String columns(String prefix, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> "'" + prefix + i + "':1")
                .collect(Collectors.joining(","));
    }

    private static DebeziumRecord row(String fields) {
        return change("t", "c", "{'id':1}", null, "{'id':1," + fields + "}");
    }
}
