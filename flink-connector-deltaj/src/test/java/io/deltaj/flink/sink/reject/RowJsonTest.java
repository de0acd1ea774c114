package io.deltaj.flink.sink.reject;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.json.Json;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.flink.types.variant.Variant;
import org.apache.flink.types.variant.VariantBuilder;
import org.junit.jupiter.api.Test;

import java.util.Collections;
import java.util.List;

class RowJsonTest {
    private static void assertPrints(String type, Object value, String json) {
        RowType row = TestTables.rowType("c " + type);
        assertThat(new RowJson(row, List.of()).print(TestTables.row(new Object[] {value})))
                .isEqualTo("{\"c\":" + json.replace('\'', '"') + "}");
    }

    private static GenericMapData map(Object key, Object value) {
        return new GenericMapData(Collections.singletonMap(key, value));
    }

    @Test
    void numbersAreExact() {
        assertPrints("BOOLEAN", true, "true");
        assertPrints("TINYINT", (byte) -128, "-128");
        assertPrints("SMALLINT", (short) 300, "300");
        assertPrints("BIGINT", Long.MIN_VALUE, "-9223372036854775808");
        assertPrints("FLOAT", 0.1f, "0.1");
        assertPrints("FLOAT", Float.NaN, "'NaN'");
        assertPrints("DOUBLE", Double.NEGATIVE_INFINITY, "'-Infinity'");
        assertPrints("DECIMAL(4,2)", DecimalData.fromUnscaledLong(1, 18, 10), "0.0000000001");
        assertPrints("INT NOT NULL", null, "null");
        assertPrints("NULL", null, "null");
    }

    @Test
    void textAndBytesLoseNothing() {
        assertPrints("VARCHAR(1)", "a\"\n🙂", "'a\\'\\n🙂'");
        assertPrints("STRING", StringData.fromBytes(new byte[] {-1}), "{'base64':'/w=='}");
        assertPrints("BYTES", new byte[] {-1}, "'/w=='");
    }

    @Test
    void timesAreIsoAlsoOutOfRange() {
        TimestampData last = TimestampData.fromEpochMillis(Long.MAX_VALUE, 999_999);
        assertPrints("TIMESTAMP(3)", TimestampData.fromEpochMillis(0), "'1970-01-01T00:00:00'");
        assertPrints("TIMESTAMP(6)", last, "'+292278994-08-17T07:12:55.807999999'");
        assertPrints("TIMESTAMP_LTZ(6)", last, "'+292278994-08-17T07:12:55.807999999Z'");
        assertPrints("DATE", Integer.MIN_VALUE, "'-5877641-06-23'");
        assertPrints("INTERVAL DAY TO SECOND(3)", 1500L, "'PT1.5S'");
        assertPrints("INTERVAL YEAR TO MONTH", 14, "'P1Y2M'");
    }

    @Test
    void nestedValuesMayHaveNullAnywhere() {
        Object[] rows = {TestTables.row(null, "x"), null};
        assertPrints(
                "ARRAY<ROW<n INT NOT NULL, s STRING> NOT NULL>",
                new GenericArrayData(rows),
                "[{'n':null,'s':'x'},null]");
        assertPrints("MAP<STRING, INT>", map(StringData.fromString("k"), null), "{'k':null}");
        assertPrints("MAP<STRING, INT>", map(null, 1), "[{'key':null,'value':1}]");
        assertPrints("MULTISET<INT>", map(7, 2), "[{'key':7,'value':2}]");
    }

    @Test
    void variantIsItsJsonOrElseItsBytes() {
        VariantBuilder variants = Variant.newBuilder();
        assertPrints("VARIANT", variants.object().add("a", variants.of(1)).build(), "{'a':1}");
        BinaryVariant cut = new BinaryVariant(new byte[] {2, 9}, new byte[] {1, 0, 0});
        assertPrints("VARIANT", cut, "{'metadata':'AQAA','value':'Agk='}");
        String nan =
                new RowJson(TestTables.rowType("v VARIANT"), List.of())
                        .print(TestTables.row(variants.of(Double.NaN)));
        assertThat(Json.parseObject(nan)).containsKey("v");
    }

    @Test
    void namesAreEscapedAndOmittedFieldsAreLeftOut() {
        RowJson json =
                new RowJson(TestTables.rowType("`a\"b` INT, skipped INT"), List.of("SKIPPED"));
        assertThat(json.print(TestTables.row(1, null))).isEqualTo("{\"a\\\"b\":1}");
    }
}
