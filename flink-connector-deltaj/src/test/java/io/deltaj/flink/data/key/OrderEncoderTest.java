package io.deltaj.flink.data.key;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;

import java.math.BigDecimal;

class OrderEncoderTest {
    private static byte[] order(String columns, Object... values) {
        RowType type = TestTables.rowType(columns);
        return new OrderEncoder(type, type.getFieldNames()).encode(TestTables.row(values));
    }

    private static DecimalData decimal(String text, int precision, int scale) {
        return DecimalData.fromBigDecimal(new BigDecimal(text), precision, scale);
    }

    private static void assertAscending(byte[]... values) {
        for (int i = 0; i < values.length; i++) {
            for (int j = 0; j < values.length; j++) {
                assertThat(Integer.signum(OrderEncoder.compare(values[i], values[j])))
                        .as("%s against %s", i, j)
                        .isEqualTo(Integer.compare(i, j));
            }
        }
    }

    @Test
    void numbersKeepTheirOrderWhenTheColumnIsWidened() {
        assertAscending(
                order("a INT", (Object) null),
                order("a DOUBLE", Double.NEGATIVE_INFINITY),
                order("a DOUBLE", -1e30),
                order("a INT", -3),
                order("a FLOAT", -2.5f),
                order("a DOUBLE", -0.0),
                order("a DOUBLE", 0.25),
                order("a TINYINT", (byte) 1),
                order("a DOUBLE", 1e19),
                order("a DOUBLE", Double.POSITIVE_INFINITY),
                order("a FLOAT", Float.NaN));
        assertAscending(
                order("a DECIMAL(38,0)", decimal("-1e30", 38, 0)),
                order("a BIGINT", Long.MIN_VALUE),
                order("a DECIMAL(5,2)", decimal("-0.01", 5, 2)),
                order("a INT", 1),
                order("a DECIMAL(9,3)", decimal("1.001", 9, 3)),
                order("a DECIMAL(5,2)", decimal("1.01", 5, 2)),
                order("a BIGINT", Long.MAX_VALUE - 1),
                order("a BIGINT", Long.MAX_VALUE),
                order("a DECIMAL(38,0)", decimal("1e30", 38, 0)));
        assertThat(
                        OrderEncoder.compare(
                                order("a INT", 7), order("a DECIMAL(5,2)", decimal("7.00", 5, 2))))
                .isZero();
        assertThat(OrderEncoder.compare(order("a DOUBLE", 0.0), order("a DOUBLE", -0.0))).isZero();
    }

    @Test
    void timesCompareToTheMicrosecondOnBothSidesOf1970() {
        assertAscending(
                order("a DATE", -1),
                order("a TIMESTAMP(6)", TimestampData.fromEpochMillis(-1, 999_000)),
                order("a DATE", 0),
                order("a TIMESTAMP(6)", TimestampData.fromEpochMillis(0, 255_000)),
                order("a TIMESTAMP(6)", TimestampData.fromEpochMillis(0, 256_000)),
                order("a TIMESTAMP(3)", TimestampData.fromEpochMillis(1)));
    }

    @Test
    void laterColumnsOnlyBreakTiesAndStringsCompareAsUtf8() {
        String type = "a STRING, b BOOLEAN";
        assertAscending(
                order(type, null, null),
                order(type, null, true),
                order(type, "", false),
                order(type, "a", null),
                order(type, "a", false),
                order(type, "a", true),
                order(type, "ab", null),
                order(type, "b", null),
                order(type, Character.toString(0xFFFD), true),
                order(type, Character.toString(0x1F600), false));
    }
}
