package io.deltaj.flink.data.key;

import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * A summary of keys that tells which files and pages cannot hold any of them. It keeps a few
 * thousand ranges for each column, so it is exact for a column with fewer values than that. Keys
 * may be added between tests. It is not thread-safe, not even for tests alone.
 */
@Internal
public final class KeyRanges {
    private final List<KeyOrder> orders;
    private final OrdinalRanges[] columns;
    private final Ordinal ordinal = new Ordinal();
    private boolean empty = true;

    /** The key's columns must be in the order in which they are encoded. */
    public KeyRanges(PrimaryKey key, Metadata metadata) {
        this.orders = KeyOrder.of(key, metadata);
        this.columns = new OrdinalRanges[orders.size()];
        Arrays.setAll(columns, i -> new OrdinalRanges());
    }

    /** Adds a key from {@link KeyEncoder}. Its row's types may be narrower than the table's. */
    public void add(byte[] encoded, int length) {
        empty = false;
        for (int i = 0, at = 0; i < columns.length; i++) {
            at = orders.get(i).read(encoded, Objects.checkIndex(at, length), ordinal);
            columns[i].add(ordinal);
        }
    }

    /** Returns false only if no key that was added lies within the bounds. */
    public boolean mayMatch(KeyBounds bounds) {
        return !empty && bounds.overlap(orders, columns);
    }
}
