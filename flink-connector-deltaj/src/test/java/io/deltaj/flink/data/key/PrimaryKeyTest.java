package io.deltaj.flink.data.key;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;

import java.util.HexFormat;
import java.util.List;

class PrimaryKeyTest {
    private static final RowType ROW = TestTables.rowType("v INT, Zip STRING, id BIGINT");

    @Test
    void bindingTakesTheRowsSpellingAndOneOrder() {
        PrimaryKey declared = new PrimaryKey(List.of("zip", "ID", "id"));
        PrimaryKey bound = declared.bind("t", ROW);

        assertThat(bound.columns()).containsExactly("id", "Zip");
        assertThat(bound.positionsIn(ROW)).containsExactly(2, 1);
        assertThat(bound.matches(declared)).isTrue();
        assertThat(bound.matches(new PrimaryKey(List.of("id")))).isFalse();
    }

    @Test
    void theRoutingHashIsTheUnkeyedSipHashOfTheEncodedKey() {
        RoutingHash hash = new PrimaryKey(List.of("zip", "id")).bind("t", ROW).routingHash(ROW);
        byte[] encoded = HexFormat.of().parseHex("000700000000000000" + "0100000061");
        KeyHasher expected = new KeyHasher(0, 0);
        expected.hash(encoded, encoded.length);

        assertThat(hash.of(GenericRowData.of(1, StringData.fromString("a"), 7L)))
                .isEqualTo((int) expected.low());
    }
}
