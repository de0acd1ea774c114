package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.RecordStore;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.ToLongFunction;

/**
 * Recent deletes by their place in the source's log, each with the row that it removed. A changed
 * key's new row takes its kept values from there. A delete that is delivered again changes nothing
 * here, so the values stay right even if the old key has been used again since.
 *
 * <p>It has all deletes of the current merge and of the one before, and a few thousand earlier
 * ones.
 */
@Internal
public final class DeletedRows implements Closeable {
    // The offsets of a delete's fields.
    private static final int HIGH = 0;
    private static final int LOW = 8;
    private static final int MILLIS = 16;
    private static final int OFFSET = 24;
    private static final int MERGE = 32;
    private static final int ROW = 40;
    private static final int WAITING_KEY = 48;
    private static final int RETRACTS = 56;
    private static final int LAYOUT = 64;
    private static final int SIZE = 72;

    // Besides these, ROW may have a record's address.
    private static final long NOT_YET = RecordStore.END;
    private static final long UNKNOWN = -1;

    private static final int GENERATION_DELETES = 4096;
    private static final long GENERATION_BYTES = 32 << 20;
    private static final long HEAP_BYTES = 256 << 10;

    /** Odd, so that a product with it loses no bits. */
    private static final long SPREAD = 0x9E3779B97F4A7C15L;

    private final Path directory;
    private final RowLayouts layouts = new RowLayouts();
    private Generation current;
    private @Nullable Generation previous;

    /** The number of the current merge. */
    private long merge;

    private boolean hasNew;

    public DeletedRows(Path directory) throws IOException {
        this.directory = directory;
        this.current = new Generation(directory);
    }

    /**
     * Returns the number by which the other methods know rows with all of a definition's columns.
     */
    public int layoutOf(Metadata table) {
        return layouts.numberOf(table);
    }

    /**
     * Adds a delete of the current merge. Returns false if it is one that is delivered again.
     *
     * @param retracts whether it is the first half of an update
     */
    public boolean add(long high, long low, Place place, boolean retracts) throws IOException {
        Delete known = find(place);
        if (known != null) {
            boolean shared = known.get(HIGH) != high || known.get(LOW) != low;
            if (shared) {
                // A place that several keys share does not tell whose row a put continues.
                known.set(ROW, UNKNOWN);
            }
            return shared;
        }
        Delete delete = new Delete(current, current.records.append(SIZE));
        delete.set(HIGH, high);
        delete.set(LOW, low);
        delete.set(MILLIS, place.millis());
        delete.set(OFFSET, place.offset());
        delete.set(MERGE, merge);
        delete.set(RETRACTS, retracts ? 1 : 0);
        current.byPlace.reserve(1);
        current.byPlace.put(hashOf(place), place.offset(), delete.address);
        current.byKey.reserve(1);
        current.byKey.put(high, low, delete.address);
        hasNew = true;
        return true;
    }

    public boolean has(Place place) {
        return find(place) != null;
    }

    /** Whether the first half of an update is at a place. */
    public boolean isRetractedAt(Place place) {
        Delete delete = find(place);
        return delete != null && delete.get(RETRACTS) != 0;
    }

    /** Returns the delete at a place as {@link #adopt} takes it, or null if its row is unknown. */
    public byte @Nullable [] export(Place place) throws IOException {
        Delete delete = find(place);
        if (delete == null || delete.get(ROW) <= NOT_YET) {
            return null;
        }
        return new StoredDelete(
                        delete.get(HIGH),
                        delete.get(LOW),
                        delete.get(RETRACTS) != 0,
                        layouts.type((int) delete.get(LAYOUT)),
                        rowOf(delete))
                .toBytes();
    }

    /** Adds a delete that another process has flushed. */
    public void adopt(Place place, byte[] exported) throws IOException {
        StoredDelete delete = StoredDelete.parse(exported);
        if (delete != null) {
            add(delete.high(), delete.low(), place, delete.retracts());
            settle(place, delete.row(), layouts.numberOf(delete.type()));
        }
    }

    /** Whether a key is known to have been deleted after a place. */
    public boolean hasDeleteAfter(long high, long low, Place place) {
        Delete delete = find(generation -> generation.byKey.get(high, low));
        return delete != null && place.isBefore(new Place(delete.get(MILLIS), delete.get(OFFSET)));
    }

    /** Whether the current merge has any delete whose row is to be found. */
    boolean hasNew() {
        return hasNew;
    }

    /** Whether the current merge has yet to find the row of the delete at a place. */
    public boolean isOpen(Place place) {
        Delete delete = find(place);
        return delete != null && delete.get(MERGE) == merge && delete.get(ROW) == NOT_YET;
    }

    /**
     * Notes that a key cannot be merged while the delete at a place {@linkplain #isOpen is open}.
     */
    void await(Place place, long key) {
        Objects.requireNonNull(find(place)).set(WAITING_KEY, key);
    }

    /**
     * Gives an open delete its row, or null if it has none. Returns the key that awaits it, or
     * {@link RecordStore#END}.
     */
    public long settle(Place place, @Nullable RowData row, int layout) throws IOException {
        if (!isOpen(place)) {
            return RecordStore.END;
        }
        Delete delete = Objects.requireNonNull(find(place));
        if (row == null) {
            delete.set(ROW, UNKNOWN);
        } else {
            BinaryRowData copy = layouts.serializer(layout).toBinaryRow(row);
            delete.set(LAYOUT, layout);
            delete.generation.bytes += copy.getSizeInBytes();
            delete.set(ROW, EventBuffer.append(delete.generation.records, 0, copy));
        }
        return delete.get(WAITING_KEY);
    }

    /**
     * Returns some columns of the row that the delete at a place removed. It is valid until {@link
     * #endMerge}.
     */
    @Nullable RowData rowAt(Place place, int layout, int[] columns) {
        Delete delete = find(place);
        if (delete == null || delete.get(ROW) <= NOT_YET) {
            return null;
        }
        return layouts.convert(rowOf(delete), (int) delete.get(LAYOUT), layout, columns);
    }

    private RowData rowOf(Delete delete) {
        int arity = layouts.type((int) delete.get(LAYOUT)).getFieldCount();
        return EventBuffer.rowIn(delete.generation.records, delete.get(ROW), 0, arity);
    }

    /** Deletes that are still open will never have a row. */
    public void endMerge() throws IOException {
        merge++;
        hasNew = false;
        if (current.byPlace.size() >= GENERATION_DELETES || current.bytes >= GENERATION_BYTES) {
            Generation dropped = previous;
            previous = current;
            current = new Generation(directory);
            if (dropped != null) {
                dropped.close();
            }
        }
    }

    private @Nullable Delete find(Place place) {
        return find(generation -> generation.byPlace.get(hashOf(place), place.offset()));
    }

    private @Nullable Delete find(ToLongFunction<Generation> lookup) {
        long address = lookup.applyAsLong(current);
        if (address != LongHashTable.ABSENT) {
            return new Delete(current, address);
        }
        Generation older = previous;
        if (older == null) {
            return null;
        }
        address = lookup.applyAsLong(older);
        return address == LongHashTable.ABSENT ? null : new Delete(older, address);
    }

    /** Together with the offset, it identifies the place. */
    private static long hashOf(Place place) {
        return (place.offset() * SPREAD + place.millis()) * SPREAD;
    }

    public long heapBytes() {
        return current.heapBytes() + (previous == null ? 0 : previous.heapBytes());
    }

    @Override
    public void close() throws IOException {
        try {
            current.close();
        } finally {
            if (previous != null) {
                previous.close();
            }
        }
    }

    private record Delete(Generation generation, long address) {
        long get(int field) {
            return generation.records.segment(address).getLong(RecordStore.offset(address) + field);
        }

        void set(int field, long value) {
            generation.records.segment(address).putLong(RecordStore.offset(address) + field, value);
        }
    }

    /** Deletes that are forgotten together. */
    private static final class Generation implements Closeable {
        final RecordStore records;
        final LongHashTable byPlace;
        final LongHashTable byKey;
        long bytes;

        Generation(Path directory) throws IOException {
            this.records = new RecordStore(directory, () -> HEAP_BYTES);
            this.byPlace = new LongHashTable(directory);
            this.byKey = new LongHashTable(directory);
        }

        long heapBytes() {
            return records.heapBytes() + byPlace.heapBytes() + byKey.heapBytes();
        }

        @Override
        public void close() throws IOException {
            try (records;
                    byPlace) {
                byKey.close();
            }
        }
    }
}
