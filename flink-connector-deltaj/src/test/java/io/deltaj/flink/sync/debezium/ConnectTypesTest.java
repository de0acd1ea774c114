package io.deltaj.flink.sync.debezium;

import static io.deltaj.testing.DebeziumRecord.change;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.testing.DebeziumRecord;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectTypesTest {
    private static final String ID = "{'type':'int32','field':'id'},";

    private final ParsedEvents events = new ParsedEvents();

    /** Takes the type, the name after {@code io.debezium.}, further schema, and the JSON value. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            textBlock =
                    """
            boolean | | | true | BOOLEAN true
            int8 | | | -128 | TINYINT -128
            int8 | | | 128 | column `v` has a value that is not an integer of 8 bits, as its schema demands
            int16 | | | 32767 | SMALLINT 32767
            int32 | | | 1.5 | column `v` has a value that is not an integer of 32 bits, as its schema demands
            int64 | | | -9223372036854775808 | BIGINT -9223372036854775808
            int64 | | | 9223372036854775808 | column `v` has a value that is not an integer of 64 bits, as its schema demands
            int64 | | 'parameters':{'__debezium.source.column.type':'BIGINT UNSIGNED'} | -1 | DECIMAL(20, 0) 18446744073709551615
            float | | | 1.1 | FLOAT 1.1
            float | | | 'NaN' | FLOAT NaN
            float | | | 1e39 | column `v` has a value that is not a FLOAT, as its schema demands
            double | | | -0.0 | DOUBLE -0.0
            double | | | '-Infinity' | DOUBLE -Infinity
            double | | | '1d' | column `v` has a value that is not a number, as its schema demands
            string | | | 'é😀' | STRING é😀
            string | | | 'a\\ud83d' | column `v` has text that is not valid Unicode
            string | data.Json | | '[1, 2]' | STRING [1, 2]
            string | data.EnumSet | 'parameters':{'allowed':'x,y'} | 'x,y' | STRING x,y
            bytes | | | 'AP8=' | BYTES 00ff
            bytes | | | '?' | column `v` has a value that is not Base64, as its schema demands
            bytes | data.Bits | 'parameters':{'length':'10'} | 'AwI=' | BYTES 0203
            bytes | data.Bits | 'parameters':{'length':'20'} | 'BQ==' | BYTES 000005
            bytes | data.Bits | 'parameters':{'length':'2147483647'} | 'BQ==' | BYTES 05
            struct | data.VariableScaleDecimal | | {'scale':25,'value':'AQ=='} | STRING 0.0000000000000000000000001
            struct | data.VariableScaleDecimal | | {'scale':2000000000,'value':'AQ=='} | column `v` has a number of more than 150000 digits
            int32 | time.Date | | 19782 | DATE 2024-02-29
            int32 | time.Date | | -735160 | DATE -0043-03-15
            int32 | time.Date | | 2146033979 | DATE 9999-12-31
            int32 | time.Date | | -2147472691 | DATE 0001-01-01
            int32 | time.Date | | 2147483647 | column `v` has a date that is out of range
            string | time.IsoDate | | '2024-02-29Z' | DATE 2024-02-29
            string | time.IsoDate | | '+5877611-06-21Z' | DATE 9999-12-31
            int32 | time.Time | | 3723450 | STRING 01:02:03.45
            int64 | time.MicroTime | | 86400000000 | STRING 24:00:00
            int64 | time.MicroTime | | -3020399000000 | STRING -838:59:59
            int64 | time.MicroTime | | -1 | STRING -00:00:00.000001
            int64 | time.NanoTime | | 1 | STRING 00:00:00.000000001
            string | time.IsoTime | | '01:02:03.450Z' | STRING 01:02:03.45
            string | time.ZonedTime | | '23:02:03Z' | STRING 23:02:03Z
            int64 | time.Timestamp | | -1 | TIMESTAMP(6) 1969-12-31T23:59:59.999
            int64 | time.Timestamp | | -9223372036832400000 | TIMESTAMP(6) 0001-01-01T00:00
            int64 | time.Timestamp | | 9223372036825200 | TIMESTAMP(6) 9999-12-31T23:59:59.999999
            int64 | time.MicroTimestamp | | -30610223999999999 | TIMESTAMP(6) 1000-01-01T00:00:00.000001
            int64 | time.MicroTimestamp | | 9223372036825200000 | TIMESTAMP(6) 9999-12-31T23:59:59.999999
            int64 | time.NanoTimestamp | | 1709168523456789000 | TIMESTAMP(6) 2024-02-29T01:02:03.456789
            int64 | time.NanoTimestamp | | 9223372036854775807 | TIMESTAMP(6) 9999-12-31T23:59:59.999999
            int64 | time.NanoTimestamp | | 1 | column `v` has a timestamp with nanoseconds, and Delta stores microseconds
            string | time.IsoTimestamp | | '-292275055-05-16T23:00:00Z' | TIMESTAMP(6) 0001-01-01T00:00
            string | time.ZonedTimestamp | | '2024-02-29T01:02:03.456789+02:00' | TIMESTAMP_LTZ(6) 2024-02-28T23:02:03.456789
            string | time.ZonedTimestamp | | 'infinity' | TIMESTAMP_LTZ(6) 9999-12-31T23:59:59.999999
            string | time.ZonedTimestamp | | '2024-02-30T00:00:00Z' | column `v` has a value that is not a date or time in ISO 8601, as its schema demands
            int64 | time.MicroDuration | | 31741445600000 | BIGINT 31741445600000
            int32 | time.Year | | 2155 | INT 2155
            array | | 'items':{'type':'int32','name':'org.apache.kafka.connect.data.Date'} | [1,null] | ARRAY<DATE> [1970-01-02, null]
            array | data.FloatVector | 'items':{'type':'float'} | [0.5] | ARRAY<FLOAT> [0.5]
            map | | 'keys':{'type':'string'},'values':{'type':'string'} | {'a':null} | MAP<STRING, STRING> [a]->[null]
            map | | 'keys':{'type':'int16'},'values':{'type':'double'} | [[3,0.5]] | MAP<SMALLINT, DOUBLE> [3]->[0.5]
            struct | data.geometry.Geometry | 'fields':[{'type':'bytes','field':'wkb'},{'type':'int32','field':'srid'}] | {'wkb':'AQ==','srid':4326} | ROW<`wkb` BYTES, `srid` INT> wkb=01, srid=4326
            uint | | | 1 | column `v` has the unknown type `uint`
            """)
    void aValueKeepsItsMeaningOrIsRefused(
            String type, String name, String more, String json, String expected) {
        String schema =
                "'type':'%s'".formatted(type)
                        + (name == null ? "" : ",'name':'io.debezium." + name + "'")
                        + (more == null ? "" : "," + more);

        assertThat(events.lastColumn(row(schema, json))).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            textBlock =
                    """
            12 | 3 | '40Fm5X0=' | DECIMAL(12, 3) -123456789.123
            38 | 10 | 1234567890123456789012345678.0123456789 | DECIMAL(38, 10) 1234567890123456789012345678.0123456789
            5 | 2 | 7 | DECIMAL(5, 2) 7.00
            9 | 8 | 1E-8 | DECIMAL(9, 8) 0.00000001
            0 | 2 | 'BNI=' | DECIMAL(38, 2) 12.34
            3 | -2 | 'ew==' | DECIMAL(5, 0) 12300
            2 | 4 | 'DA==' | DECIMAL(4, 4) 0.0012
            50 | 5 | 'Aknw' | STRING 1.50000
            5 | 2 | 1.005 | column `v` has a number that does not fit DECIMAL(5, 2)
            5 | 2 | 1000 | column `v` has a number that does not fit DECIMAL(5, 2)
            5 | 2 | 1e999999999 | column `v` has a number of more than 150000 digits
            5 | 2 | '' | column `v` has a value that is not a decimal, as its schema demands
            """)
    void aDecimalIsExactInBothFormats(int precision, int scale, String json, String expected) {
        String schema =
                "'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'%s'%s}"
                        .formatted(
                                scale,
                                precision == 0
                                        ? ""
                                        : ",'connect.decimal.precision':'" + precision + "'");

        assertThat(events.lastColumn(row(schema, json))).isEqualTo(expected);
    }

    @Test
    void storedRowsGetConstantDefaultsButNotTheStandInsForFunctions() {
        String fields =
                """
                {'type':'int32','default':0,'field':'id'},{'type':'int32','default':0,'field':'zero'},
                {'type':'string','default':'r','field':'text'},
                {'type':'int32','name':'io.debezium.time.Date','default':19782,'field':'day'},
                {'type':'int32','name':'io.debezium.time.Date','default':0,'field':'today'},
                {'type':'int64','name':'io.debezium.time.MicroTime','default':0,'field':'clock'},
                {'type':'string','name':'io.debezium.time.ZonedTimestamp','default':'1969-12-31T23:00:00Z','field':'now'},
                {'type':'string','name':'io.debezium.data.Uuid','default':'00000000-0000-0000-0000-000000000000','field':'uuid'},
                {'type':'int64','parameters':{'__debezium.source.column.type':'BIGSERIAL'},'default':0,'field':'serial'},
                {'type':'string','default':'CURRENT_USER','field':'user'},{'type':'string','default':'USER','field':'role'},
                {'type':'int64','name':'io.debezium.time.MicroDuration','default':0,'field':'span'}
                """;

        SyncEvent.RowChange change =
                events.row(
                        change("t", "c", "{'id':1}", null, "{'id':1,'text':null}")
                                .withSchema(fields));

        assertThat(ParsedEvents.text(change.schema().defaults(), change.schema().rowType()))
                .isEqualTo(
                        "id=null, zero=0, text=r, day=2024-02-29, today=null, clock=null, now=null, uuid=null, serial=null, user=null, role=USER, span=null");
        assertThat(ParsedEvents.text(change)).contains("text=null");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'type':'boolean','default':false",
                "'type':'string','default':''",
                "'type':'string','default':'{}'",
                "'type':'double','default':0.0",
                "'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'9'},'default':'AA=='"
            })
    void aZeroDefaultIsTakenForAConstant(String schema) {
        DebeziumRecord postgres = row(schema, "null");

        assertThat(events.row(postgres).schema().defaults()).isNotNull();
        assertThat(
                        new ParsedEvents()
                                .row(postgres.replace("postgresql", "mysql"))
                                .schema()
                                .defaults())
                .isNotNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"BIGINT UNSIGNED ZEROFILL", "INT8 UNSIGNED"})
    void eachNameOfAnUnsignedLongUnwrapsIt(String type) {
        String schema =
                "'type':'int64','parameters':{'__debezium.source.column.type':'" + type + "'}";

        assertThat(events.lastColumn(row(schema, "-1")))
                .isEqualTo("DECIMAL(20, 0) 18446744073709551615");
    }

    private static DebeziumRecord row(String schema, String json) {
        return change("t", "c", "{'id':1}", null, "{'id':1,'v':" + json + "}")
                .withSchema(ID + "{" + schema + ",'field':'v'}");
    }
}
