package io.deltaj.flink.data.key;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.Arrays;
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
    void theRoutingHashKeepsTheValuesThatTagsStore() {
        RoutingHash hash = new PrimaryKey(List.of("zip", "id")).bind("t", ROW).routingHash(ROW);

        assertThat(hash.of(GenericRowData.of(1, StringData.fromString("a"), 7L)))
                .isEqualTo(0x5f701a9e);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 1000, 1 << 16, 1L << 32, 1L << 46})
    void regularKeysAreSpreadEvenlyOverTheWriters(long step) {
        for (String column : List.of("id", "zip")) {
            RoutingHash hash = new PrimaryKey(List.of(column)).bind("t", ROW).routingHash(ROW);
            int[] counts = new int[24];
            for (long i = 0; i < 48_000; i++) {
                GenericRowData row =
                        GenericRowData.of(1, StringData.fromString("key-" + i * step), i * step);
                counts[HashRange.writerOf(hash.of(row), counts.length)]++;
            }
            assertThat(Arrays.stream(counts))
                    .allSatisfy(count -> assertThat(count).isBetween(1800, 2200));
        }
    }
}
