package io.deltaj.flink.sync.debezium;

import static io.deltaj.testing.DebeziumRecord.change;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.testing.Damage;
import io.deltaj.testing.DebeziumRecord;

import org.apache.flink.table.types.logical.BigIntType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.text.ParseException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

class DebeziumParserTest {
    private static final String FIELDS =
            "{'type':'int32','field':'id'},{'type':'string','default':'new','field':'v'}";
    private static final String KEY = "{'id':1}";
    private static final String ROW = "{'id':1,'v':'a'}";
    private static final String MISSING = "{'id':1,'v':'__debezium_unavailable_value'}";
    private static final DebeziumRecord CREATE = change("t", "c", KEY, null, ROW);
    private static final SourceTable TABLE = SourceTable.of("shop", "public", "t");

    private final ParsedEvents events = new ParsedEvents();

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void eachOperationIsReadWithAndWithoutSchemas(boolean ofKey, boolean ofValue) {
        String key =
                ofKey
                        ? "{'schema':{'type':'struct','fields':[{'type':'int32','field':'id'}]},'payload':"
                                + KEY
                                + "}"
                        : KEY;

        assertThat(
                        Stream.of(
                                        change("t", "r", key, null, ROW),
                                        change("t", "c", key, null, ROW),
                                        change("t", "u", key, null, ROW),
                                        change("t", "u", key, "{'id':2,'v':''}", ROW),
                                        change("t", "d", key, ROW, null),
                                        change("t", "d", key, "{'id':1,'v':''}", null),
                                        change("t", "d", key, null, null))
                                .map(
                                        record ->
                                                events.text(
                                                        ofValue
                                                                ? record.withSchema(FIELDS)
                                                                : record)))
                .containsExactly(
                        "+I id=1, v=a",
                        "+I id=1, v=a",
                        "+U id=1, v=a",
                        "-D id=2, v=null; +I id=1, v=a",
                        "-D id=1, v=a",
                        "-D id=1, v=null",
                        "-D id=1, v=null");
    }

    @Test
    void onlyChangesFromTheLogHaveAPosition() {
        DebeziumRecord mysql =
                CREATE.replace("postgresql", "mysql").replace("'schema':'public',", "");

        assertThat(events.all(change("t", "t", null, null, null)))
                .containsExactly(new SyncEvent.TruncateTable(TABLE, new SourcePosition(1700, 42)));
        assertThat(events.row(CREATE).position()).isEqualTo(new SourcePosition(1700, 42));
        assertThat(events.row(change("t", "r", KEY, null, ROW)).position()).isNull();
        assertThat(events.row(CREATE.replace("'false'", "'incremental'")).position()).isNull();
        assertThat(events.row(CREATE.replace("postgresql", "db2")).position()).isNull();
        assertThat(events.row(mysql).table()).isEqualTo(SourceTable.of("shop", "t"));
        assertThat(events.row(mysql).position()).isNull();
        SourcePosition late =
                events.row(mysql.replace("'lsn':42", "'file':'my.log.000009','pos':4000000000"))
                        .position();
        SourcePosition next =
                events.row(mysql.replace("'lsn':42", "'file':'my.log.000010','pos':4")).position();
        assertThat(late.isBefore(next)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "null",
                "{'schema':null,'payload':null}",
                "{'ts_ms':1}",
                "{'schema':{'type':'struct','name':'io.debezium.connector.common.Heartbeat'},'payload':{'ts_ms':1}}",
                "{'status':'BEGIN','id':'7:42','event_count':null,'data_collections':null,'ts_ms':1}",
                "{'source':{'db':'shop','table':'t'},'databaseName':'shop','ddl':'DROP TABLE t','tableChanges':[]}",
                "{'op':'m','source':{'db':'shop','schema':'','table':''},'message':{'prefix':'p','content':'AA=='}}"
            })
    void tombstonesAndNoticesAreNoEvents(String value) {
        assertThat(events.all(new DebeziumRecord("{'serverName':'shop'}", value))).isEmpty();
        assertThat(events.all(new DebeziumRecord(KEY, null))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'__debezium_unavailable_value'",
                "'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=='",
                "['__debezium_unavailable_value']",
                "['X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==']",
                "['b68a35a7-17ad-35b3-af2a-ae46edb4545a']",
                "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101]",
                "{'__debezium_unavailable_value':'__debezium_unavailable_value'}",
                "'{\\'__debezium_unavailable_value\\':\\'__debezium_unavailable_value\\'}'"
            })
    void aPlaceholderInAnyFormKeepsTheStoredValue(String placeholder) {
        DebeziumRecord update = change("t", "u", KEY, null, "{'id':1,'v':" + placeholder + "}");

        assertThat(events.text(update)).isEqualTo("+U id=1, v=null keeping [v]");
        assertThat(events.text(update.withSchema(FIELDS))).isEqualTo("+U id=1, v=null keeping [v]");
    }

    @Test
    void aPlaceholderTakesTheOldValueOnlyIfThatWasLogged() {
        assertThat(events.text(change("t", "u", KEY, ROW, MISSING))).isEqualTo("+U id=1, v=a");
        for (String filler : List.of("{'id':1,'v':''}", "{'id':1,'v':'new'}", MISSING)) {
            assertThat(events.text(change("t", "u", KEY, filler, MISSING).withSchema(FIELDS)))
                    .endsWith("keeping [v]");
        }
        assertThat(events.text(change("t", "c", KEY, null, MISSING)))
                .isEqualTo("+I id=1, v=null keeping [v]");
    }

    @Test
    void aPlaceholderIsTextWhereDebeziumSendsNone() {
        DebeziumRecord update = change("t", "u", KEY, null, MISSING);

        assertThat(
                        List.of(
                                events.text(change("t", "r", KEY, null, MISSING)),
                                events.text(update.replace("postgresql", "mysql")),
                                new ParsedEvents("other").text(update)))
                .allMatch(text -> text.endsWith("v=__debezium_unavailable_value"));
        assertThat(new ParsedEvents("hex:61").text(change("t", "u", KEY, null, ROW)))
                .endsWith("keeping [v]");
        assertThatThrownBy(() -> new ParsedEvents("hex:6"))
                .hasMessageContaining("unavailable.value.placeholder");
    }

    @Test
    void theKeyIsKafkasWithoutTheRoutersField() {
        DebeziumRecord routed =
                change(
                        "t",
                        "c",
                        "{'v':'a','id':1,'__dbz__physicalTableIdentifier':'shop.public.t'}",
                        null,
                        ROW);

        assertThat(events.row(routed).schema().key()).containsExactly("v", "id");
        assertThat(events.row(routed.withSchema(FIELDS)).schema().key()).containsExactly("v", "id");
        assertThat(events.row(CREATE.withSchema(FIELDS)).schema().key()).containsExactly("id");
        assertThat(events.row(change("t", "c", null, null, ROW)).schema().key()).isEmpty();
    }

    @Test
    void aRepeatedSchemaIsReusedAndOneOfTheSameLengthIsNot() {
        DebeziumRecord record =
                CREATE.withSchema(FIELDS + ",{'type':'string','field':'" + "x".repeat(300) + "'}");
        SourceSchema first = events.row(record).schema();

        assertThat(events.row(record).schema()).isSameAs(first);
        assertThat(events.row(record.replace("int32", "int64")).schema().rowType().getTypeAt(0))
                .isEqualTo(new BigIntType());
        assertThat(events.text(new DebeziumRecord(KEY, record.value() + "}")))
                .contains("is not JSON");
    }

    @Test
    void theLayoutOfTheJsonDoesNotMatter() {
        String value = CREATE.withSchema(FIELDS).value();
        String schema = value.substring(1, value.indexOf(",\"payload\""));
        SourceSchema expected = events.row(new DebeziumRecord(KEY, value)).schema();

        for (String layout :
                List.of(
                        "\uFEFF" + value + "\r\n",
                        value.replace(",", " ,\n").replace(":", " : "),
                        "{'payload':" + CREATE.value() + "," + schema + "}")) {
            assertThat(events.row(new DebeziumRecord(KEY, layout)).schema()).isEqualTo(expected);
        }
    }

    @Test
    void whatCannotBeAppliedNamesItsTableAndCauseButNoValue() {
        Map<DebeziumRecord, String> causes =
                Map.of(
                        change("t", "u", null, ROW, ROW),
                                "the source table has no primary key, or the job does not pass Kafka's key",
                        change("t", "d", null, ROW, null), "a delete without a key",
                        change("t", "c", "Struct{id=hidden}", null, ROW),
                                "the event's key is not JSON at byte",
                        change("t", "c", "1", null, ROW), "key is not a JSON object",
                        change("t", "c", "{'no':1}", null, ROW),
                                "has the field `no`, which the row lacks",
                        change("t", "x", KEY, null, ROW), "unknown op `x`",
                        change("t", "c", KEY, null, "'hidden'"), "no row in `after`",
                        change("t", "c", KEY, null, "{'id':1,'id':'hidden'}"),
                                "has the field `id` twice",
                        change("t", "c", KEY, null, "{'id':1,'w':'hidden'}").withSchema(FIELDS),
                                "a column that the event's schema lacks",
                        change("t", "c", KEY, null, "[".repeat(99) + "]".repeat(99))
                                        .withSchema(FIELDS),
                                "nests more than 64 levels");

        causes.forEach(
                (record, cause) -> {
                    SyncEvent.Unreadable bad = (SyncEvent.Unreadable) events.all(record).get(0);
                    assertThat(bad.table()).isEqualTo(TABLE);
                    assertThat(bad.cause()).contains(cause).doesNotContain("hidden");
                    assertThat(bad.input()).containsEntry("value", record.value());
                });
    }

    @Test
    void otherFormatsAreNamed() {
        assertThat(events.text(new DebeziumRecord(KEY, "{'id':1,'op':'x','__deleted':'false'}")))
                .contains("ExtractNewRecordState");
        assertThat(
                        new DebeziumParser(new Placeholder("p"), new ParserState())
                                .parse(null, new byte[] {0, -1}))
                .singleElement()
                .isInstanceOfSatisfying(
                        SyncEvent.Unreadable.class,
                        bad -> {
                            assertThat(bad.cause()).contains("Avro");
                            assertThat(bad.input()).isEqualTo(Map.of("value_base64", "AP8="));
                        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDamagedMessageIsReadOrUnreadable(boolean withSchema) {
        DebeziumRecord record =
                change(
                        "t",
                        "u",
                        KEY,
                        ROW,
                        "{'id':1,'v':'é','n':1.5e1,'at':['2024-02-29T01:02:03Z'],'m':[[1,'AQ==']]}");
        String fields =
                FIELDS
                        + ",{'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2','connect.decimal.precision':'12'},'field':'n'}"
                        + ",{'type':'array','items':{'type':'string','name':'io.debezium.time.ZonedTimestamp'},'field':'at'}"
                        + ",{'type':'map','keys':{'type':'int8'},'values':{'type':'bytes','name':'io.debezium.data.Bits','parameters':{'length':'9'}},'field':'m'}";
        DebeziumParser parser = new DebeziumParser(new Placeholder("p"), new ParserState());

        new Damage((withSchema ? record.withSchema(fields) : record).valueBytes(), 17, 1500)
                .feed(
                        damaged -> {
                            for (SyncEvent event : parser.parse(record.keyBytes(), damaged)) {
                                if (event instanceof SyncEvent.Unreadable bad) {
                                    throw new ParseException(bad.cause(), 0);
                                }
                            }
                        },
                        ParseException.class);
    }
}
