package io.deltaj.flink.data.key;

import io.deltaj.log.stats.ColumnStats;

import org.apache.flink.annotation.Internal;

import java.util.Arrays;
import java.util.List;

/**
 * The bounds of a key's columns in a file or page, to test with {@link KeyRanges}. They are
 * immutable, and stay valid when the table's schema changes.
 */
@Internal
public final class KeyBounds {
    /** For rows that all have a null in their key, which matches nothing. */
    static final KeyBounds NO_KEYS = new KeyBounds(List.of(), new long[0]);

    private final List<KeyOrder> orders;

    /** For each column a width, and the least and the greatest {@link Ordinal} in that width. */
    private final long[] words;

    private KeyBounds(List<KeyOrder> orders, long[] words) {
        this.orders = orders;
        this.words = words;
    }

    static KeyBounds of(List<KeyOrder> orders, List<ColumnStats> columns) {
        long[] words = {};
        for (int i = 0; i < orders.size(); i++) {
            Ordinal low = orders.get(i).ofBound(columns.get(i).min(), false);
            Ordinal high = orders.get(i).ofBound(columns.get(i).max(), true);
            int width = Math.max(1, Math.max(low.width(), high.width()));
            if (high.width() == 0) {
                Arrays.fill(high.words, -1);
            } else if (Ordinal.compare(low.words, 0, high.words, 0, width) > 0) {
                // The writer ordered the values in another way, so neither bound holds.
                Arrays.fill(low.words, 0);
                Arrays.fill(high.words, -1);
            }
            int at = words.length;
            words = Arrays.copyOf(words, at + 1 + 2 * width);
            words[at] = width;
            System.arraycopy(low.words, 0, words, at + 1, width);
            System.arraycopy(high.words, 0, words, at + 1 + width, width);
        }
        return new KeyBounds(orders, words);
    }

    /**
     * Returns false if, for some column, none of the ranges overlaps these bounds. A column whose
     * order has changed, as by type widening, rules nothing out.
     */
    boolean overlap(List<KeyOrder> rangeOrders, OrdinalRanges[] ranges) {
        for (int i = 0, at = 0; i < Math.min(orders.size(), ranges.length); i++) {
            int width = (int) words[at];
            if (orders.get(i).equals(rangeOrders.get(i))
                    && !ranges[i].overlaps(words, at + 1, width)) {
                return false;
            }
            at += 1 + 2 * width;
        }
        return this != NO_KEYS;
    }
}
