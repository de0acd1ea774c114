package io.deltaj.flink.table.lookup;

import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

/**
 * A hash table of rows by key. Each row is one byte array in Flink's binary format, so that its
 * size is known.
 */
final class RowIndex {
    /** The bytes of an entry, of its array's header and of its share of the hash table. */
    private static final int ROW_OVERHEAD = 72;

    /** Selects rows by their file and their position in it. */
    interface RowSelector {
        boolean includes(int file, long position);
    }

    private static final class Entry {
        final byte[] row;
        final int hash;
        final int file;
        final long position;
        @Nullable Entry next;

        Entry(byte[] row, int hash, int file, long position) {
            this.row = row;
            this.hash = hash;
            this.file = file;
            this.position = position;
        }
    }

    private final JoinKeys keys;
    private final RowDataSerializer serializer;
    private @Nullable Entry[] table = new Entry[16];
    private long rows;
    private long bytes;

    RowIndex(LookupPlan plan, JoinKeys keys) {
        this.keys = keys;
        this.serializer =
                new RowDataSerializer(
                        plan.columns().stream()
                                .map(column -> column.type())
                                .toArray(LogicalType[]::new));
    }

    long rows() {
        return rows;
    }

    long bytes() {
        return bytes;
    }

    /** Copies a row, unless its key has a null. */
    void add(RowData row, int file, long position) {
        Object key = keys.ofRow(row);
        if (key == null) {
            return;
        }
        BinaryRowData binary = serializer.toBinaryRow(row);
        byte[] copy = new byte[binary.getSizeInBytes()];
        binary.getSegments()[0].get(binary.getOffset(), copy);
        add(new Entry(copy, key.hashCode(), file, position));
    }

    /**
     * Moves the rows of another index into this one. The other index must not be used afterwards.
     */
    void addAll(RowIndex other) {
        for (Entry first : other.table) {
            for (Entry entry = first, next; entry != null; entry = next) {
                next = entry.next;
                add(entry);
            }
        }
    }

    private void add(Entry entry) {
        link(entry);
        bytes += (long) ROW_OVERHEAD + entry.row.length;
        if (++rows > table.length) {
            relink(2 * table.length, (unusedFile, unusedPosition) -> false);
        }
    }

    List<RowData> find(Object key) {
        int hash = key.hashCode();
        List<RowData> found = new ArrayList<>(1);
        for (Entry entry = table[slot(hash)]; entry != null; entry = entry.next) {
            if (entry.hash == hash) {
                BinaryRowData row = new BinaryRowData(serializer.getArity());
                row.pointTo(MemorySegmentFactory.wrap(entry.row), 0, entry.row.length);
                if (key.equals(keys.ofRow(row))) {
                    found.add(row);
                }
            }
        }
        return found;
    }

    void remove(RowSelector gone) {
        relink(table.length, gone);
    }

    private void relink(int slots, RowSelector gone) {
        @Nullable Entry[] old = table;
        table = new Entry[slots];
        for (Entry first : old) {
            for (Entry entry = first, next; entry != null; entry = next) {
                next = entry.next;
                if (gone.includes(entry.file, entry.position)) {
                    rows--;
                    bytes -= (long) ROW_OVERHEAD + entry.row.length;
                } else {
                    link(entry);
                }
            }
        }
    }

    private void link(Entry entry) {
        int slot = slot(entry.hash);
        entry.next = table[slot];
        table[slot] = entry;
    }

    private int slot(int hash) {
        return (hash * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(table.length - 1);
    }
}
