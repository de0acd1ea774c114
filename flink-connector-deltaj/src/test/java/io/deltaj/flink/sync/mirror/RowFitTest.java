package io.deltaj.flink.sync.mirror;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;

class RowFitTest {
    /** Converts a binary row, and reads the result as a merge rule's buffer would. */
    private static Object fit(String from, Object value, String to, boolean inferred)
            throws Misfit {
        SourceSchema source = Mirrors.schema("v " + from);
        RowType target = TestTables.rowType("v " + to);
        RowData fitted =
                new RowFit(source.rowType(), target, inferred)
                        .view(Mirrors.insert(source, value).row());
        RowData stored = new RowDataSerializer(target).toBinaryRow(fitted);
        return TestTables.toExternal(target, List.of(stored)).get(0).getField(0);
    }

    private static void refuses(String from, Object value, String to, boolean inferred) {
        assertThatThrownBy(() -> fit(from, value, to, inferred)).isInstanceOf(Misfit.class);
    }

    @Test
    void rowOfTheTablesTypesIsNotCopied() throws Misfit {
        SourceSchema source = Mirrors.schema("ID INT NOT NULL, v VARCHAR(3), r ROW<a INT>");
        RowData row = Mirrors.insert(source, 1, "a", Row.of(1)).row();
        RowType table = TestTables.rowType("id INT, v STRING, r ROW<a INT>");

        assertThat(new RowFit(source.rowType(), table, false).view(row)).isSameAs(row);
    }

    @Test
    void numberFitsOnlyExactly() throws Misfit {
        assertThat(fit("BIGINT", -128L, "TINYINT", false)).isEqualTo((byte) -128);
        refuses("BIGINT", 128L, "TINYINT", false);
        assertThat(fit("BIGINT", 1L << 53, "DOUBLE", false)).isEqualTo(0x1p53);
        refuses("BIGINT", (1L << 53) + 1, "DOUBLE", false);
        assertThat(fit("FLOAT", 0.1f, "DOUBLE", false)).isEqualTo((double) 0.1f);
        refuses("DOUBLE", 0.1, "FLOAT", false);
        assertThat(fit("DOUBLE", 0.1, "FLOAT", true)).isEqualTo(0.1f);
        refuses("DOUBLE", Double.NaN, "BIGINT", true);
        assertThat(fit("DECIMAL(5,3)", new BigDecimal("1.500"), "DECIMAL(30,1)", false))
                .hasToString("1.5");
        refuses("DECIMAL(5,3)", new BigDecimal("1.550"), "DECIMAL(30,1)", false);
        refuses("INT", 1000, "DECIMAL(4,2)", false);
    }

    @Test
    void timesKeepTheirValue() throws Misfit {
        LocalDateTime time = LocalDateTime.parse("1969-12-31T23:59:59.999");
        assertThat(fit("TIMESTAMP(3)", time, "TIMESTAMP(6)", false)).isEqualTo(time);
        assertThat(fit("DATE", time.toLocalDate(), "TIMESTAMP(6)", false))
                .hasToString("1969-12-31T00:00");
        refuses("TIMESTAMP(6)", time, "TIMESTAMP_LTZ(6)", false);
    }

    @Test
    void jsonValueFitsATypedColumnIfItsMeaningIsCertain() throws Misfit {
        assertThat(fit("BIGINT", 1L, "DATE", true)).hasToString("1970-01-02");
        refuses("BIGINT", 1L, "DATE", false);
        refuses("BIGINT", 1L, "TIMESTAMP(6)", true);
        assertThat(fit("STRING", "2020-02-29Z", "DATE", true)).hasToString("2020-02-29");
        assertThat(fit("STRING", "2020-01-01T01:00:00+01:00", "TIMESTAMP_LTZ(6)", true))
                .hasToString("2020-01-01T00:00:00Z");
        refuses("STRING", "2020-01-01T01:00:00", "TIMESTAMP_LTZ(6)", true);
        refuses("STRING", "2020-01-01T01:00:00.000000001", "TIMESTAMP(6)", true);
        assertThat(fit("STRING", "12.5", "DECIMAL(9,2)", true)).hasToString("12.50");
        refuses("STRING", "1234", "DECIMAL(9,2)", true);
        assertThat(fit("STRING", "AQI=", "BYTES", true)).isEqualTo(new byte[] {1, 2});
        assertThat(fit("STRING", "-Infinity", "DOUBLE", true)).isEqualTo(Double.NEGATIVE_INFINITY);
        refuses("STRING", "1", "BIGINT", true);
        assertThat(fit("BOOLEAN", true, "STRING", true)).isEqualTo("true");
        assertThat(fit("ARRAY<STRING>", new String[] {null}, "ARRAY<INT>", true))
                .isEqualTo(new Integer[] {null});
    }

    @Test
    void nestedFieldsMatchByName() throws Misfit {
        Object fitted =
                fit(
                        "MAP<INT, ARRAY<ROW<b INT, a STRING>>>",
                        Map.of(1, new Row[] {Row.of(2, "x"), null}),
                        "MAP<BIGINT, ARRAY<ROW<A STRING, b BIGINT, c INT>>>",
                        false);

        assertThat(Row.of(fitted)).hasToString("+I[{1=[+I[x, 2, null], null]}]");
    }
}
