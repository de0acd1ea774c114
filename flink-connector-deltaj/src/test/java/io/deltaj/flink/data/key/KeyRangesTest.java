package io.deltaj.flink.data.key;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.stats.ColumnStats;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.IntFunction;

class KeyRangesTest {
    private static final PrimaryKey KEY = new PrimaryKey(List.of("k"));
    private static final int VALUES = 1_000_000;

    @TempDir Path dir;
    private int tables;

    /** A type, and values of it that rise with their number. */
    record Domain(String type, IntFunction<Object> value) {
        @Override
        public String toString() {
            return type + " " + value.apply(0);
        }
    }

    static List<Domain> domains() {
        int half = VALUES / 2;
        return List.of(
                new Domain("INT", i -> i - half),
                new Domain("BIGINT", i -> (i - half) * 18_000_000_000_000L),
                new Domain("DOUBLE", i -> (i - half) / 4.0),
                new Domain("FLOAT", i -> (i - half) / 4f),
                new Domain("DECIMAL(9,2)", i -> BigDecimal.valueOf(i - half, 2)),
                new Domain("DECIMAL(38,2)", i -> BigDecimal.valueOf(i - half, -28)),
                new Domain("DATE", i -> LocalDate.ofEpochDay(i - half)),
                new Domain("TIMESTAMP_LTZ(6)", i -> Instant.EPOCH.plusNanos(1000L * (i - half))),
                new Domain("STRING", i -> "é/".repeat(30) + (VALUES + i)),
                new Domain("STRING", i -> new UUID(i * 9_000_000_000_000L, i).toString()));
    }

    private Metadata table(String columns) {
        return TestTables.create(dir.resolve("t" + tables++), columns).snapshot().getMetadata();
    }

    private static void add(KeyRanges ranges, String type, List<Object> values) {
        RowType rowType = TestTables.rowType("k " + type);
        KeyEncoder encoder = KEY.encoder(rowType);
        for (RowData row : TestTables.toInternal(rowType, values.stream().map(Row::of).toList())) {
            assertThat(encoder.encode(row)).isTrue();
            ranges.add(encoder.bytes(), encoder.length());
        }
    }

    private static KeyBounds bounds(Metadata table, Object min, Object max) {
        return KeyBounds.of(KeyOrder.of(KEY, table), List.of(new ColumnStats(min, max, 0, true)));
    }

    private static void addShuffled(KeyRanges ranges, Domain domain, TreeSet<Integer> numbers) {
        List<Object> values = new ArrayList<>(numbers.stream().map(domain.value::apply).toList());
        Collections.shuffle(values, new Random(1));
        add(ranges, domain.type, values);
    }

    @ParameterizedTest
    @MethodSource("domains")
    void fewKeysAreExactAndManyAreNeverMissed(Domain domain) {
        Metadata table = table("k " + domain.type);
        KeyRanges ranges = new KeyRanges(KEY, table);
        Random random = new Random(7);
        TreeSet<Integer> keys = new TreeSet<>();
        for (int count : List.of(0, 1, 900, 12_000)) {
            random.ints(count, 0, VALUES).forEach(keys::add);
            addShuffled(ranges, domain, keys);
            for (int test = 0; test < 2000; test++) {
                int from = random.nextInt(VALUES);
                int to = Math.min(VALUES - 1, from + random.nextInt(1 << random.nextInt(14)));
                boolean holds = !keys.subSet(from, true, to, true).isEmpty();
                if (holds || count < 1000) {
                    KeyBounds bounds =
                            bounds(table, domain.value.apply(from), domain.value.apply(to));
                    assertThat(ranges.mayMatch(bounds)).as("%d to %d", from, to).isEqualTo(holds);
                }
            }
        }
        assertThat(keys.stream().map(domain.value::apply))
                .allMatch(key -> ranges.mayMatch(bounds(table, key, key)));
    }

    @ParameterizedTest
    @MethodSource("domains")
    void manyRecentKeysDoNotHideTheGapsBetweenOldOnes(Domain domain) {
        Metadata table = table("k " + domain.type);
        KeyRanges ranges = new KeyRanges(KEY, table);
        TreeSet<Integer> keys = new TreeSet<>();
        new Random(3).ints(50, 0, VALUES).forEach(keys::add);
        for (int key = VALUES - 20_000; key < VALUES; key++) {
            keys.add(key);
        }
        addShuffled(ranges, domain, keys);

        for (int from = 0; from < VALUES; from += 2000) {
            KeyBounds page =
                    bounds(table, domain.value.apply(from), domain.value.apply(from + 1999));
            assertThat(ranges.mayMatch(page))
                    .as("from %d", from)
                    .isEqualTo(!keys.subSet(from, from + 2000).isEmpty());
        }
    }

    @Test
    void narrowerRowsMatchTheWiderTable() {
        Metadata decimals = table("k DECIMAL(22,2)");
        KeyRanges ranges = new KeyRanges(KEY, decimals);
        add(ranges, "INT", List.of(7));
        add(ranges, "DECIMAL(3,1)", List.of(new BigDecimal("-1.5")));
        assertThat(List.of("7.00", "-1.50", "7.01", "-1.49"))
                .map(BigDecimal::new)
                .map(value -> ranges.mayMatch(bounds(decimals, value, value)))
                .containsExactly(true, true, false, false);

        Metadata times = table("k TIMESTAMP(6)");
        KeyRanges days = new KeyRanges(KEY, times);
        LocalDate day = LocalDate.of(1960, 2, 29);
        add(days, "DATE", List.of(day));
        assertThat(days.mayMatch(bounds(times, null, day.atStartOfDay()))).isTrue();
        assertThat(days.mayMatch(bounds(times, day.atTime(0, 0, 0, 1000), null))).isFalse();
    }

    @Test
    void boundsFromBeforeAChangeOfTypeRuleNothingOut() {
        KeyRanges ranges = new KeyRanges(KEY, table("k DECIMAL(22,2)"));
        add(ranges, "INT", List.of(7));

        assertThat(ranges.mayMatch(bounds(table("k INT"), 7, 7))).isTrue();
    }

    @Test
    void bothZerosAreOneKeyAndNaNMayBeAnywhere() {
        Metadata table = table("k DOUBLE");
        KeyRanges ranges = new KeyRanges(KEY, table);
        add(ranges, "DOUBLE", List.of(0.0));
        assertThat(ranges.mayMatch(bounds(table, -1.0, -0.0))).isTrue();
        assertThat(ranges.mayMatch(bounds(table, 1.0, 2.0))).isFalse();

        add(ranges, "DOUBLE", List.of(Double.NaN));
        assertThat(ranges.mayMatch(bounds(table, 1.0, 2.0))).isTrue();
    }

    @Test
    void stringsOfAnyLengthMeetBoundsOfAnyLength() {
        Metadata table = table("k STRING");
        KeyRanges ranges = new KeyRanges(KEY, table);
        String huge = "x".repeat(500);
        add(ranges, "STRING", List.of("", "12345678-", "b😀", huge + "1"));

        assertThat(ranges.mayMatch(bounds(table, null, ""))).isTrue();
        assertThat(ranges.mayMatch(bounds(table, "1", "12345678"))).isFalse();
        assertThat(ranges.mayMatch(bounds(table, "1", "12345679"))).isTrue();
        assertThat(ranges.mayMatch(bounds(table, huge, huge + "2"))).isTrue();
        assertThat(ranges.mayMatch(bounds(table, "y", null))).isFalse();
        assertThat(ranges.mayMatch(bounds(table, "b", "b\uD83D"))).isTrue();
        assertThat(ranges.mayMatch(bounds(table, "b", "b\uFFFD"))).isTrue();
        assertThat(ranges.mayMatch(bounds(table, "z", "c"))).isTrue();
    }
}
