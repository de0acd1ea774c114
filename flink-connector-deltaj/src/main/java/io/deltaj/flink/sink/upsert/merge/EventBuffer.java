package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.merge.EventNote;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.RecordStore;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.function.ThrowingConsumer;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/**
 * The input rows that wait for their stored rows, called events, in a {@link RecordStore}. An event
 * is known by its address, and a later one has a greater address. Once the buffer is {@linkplain
 * #seal sealed}, each key's events are linked in a ring, and the last of them stands for the key.
 */
@Internal
public final class EventBuffer implements Closeable {
    // The offsets of a record's fields. The row comes last, in Flink's binary form.
    private static final int HIGH = 0;
    private static final int LOW = 8;
    private static final int NEXT = 16;
    private static final int ORIGIN = 24;
    private static final int STORED_ROWS = 32;
    private static final int EFFECT = 36;
    private static final int HAS_SUCCESSOR = 37;
    private static final int MERGED = 38;
    private static final int HAS_NOTE = 39;
    private static final int ROW = 40;

    /** Where the row starts if a note comes first. */
    private static final int NOTED_ROW = ROW + PackedNotes.BYTES;

    private static final List<Effect> EFFECTS = List.of(Effect.values());

    private final RecordStore records;
    private final LongHashTable lastEvents;
    private final RowDataSerializer serializer;
    private final PackedNotes notes = new PackedNotes();
    private long count;

    /** What an event asks for. */
    public enum Effect {
        PUT,
        DELETE,
        /** An UPDATE_BEFORE, which deletes unless its UPDATE_AFTER follows. */
        RETRACT,
        /** Nothing, because the row was rejected or is ignored. It only stands for its key. */
        NONE
    }

    public EventBuffer(RowType rowType, WriterResources resources) throws IOException {
        this.records = new RecordStore(resources.temporaryDirectory(), resources.budget());
        this.lastEvents = new LongHashTable(resources.temporaryDirectory());
        this.serializer = serializerOf(rowType);
    }

    /** A delete or a partial row may have null in any column. */
    static RowDataSerializer serializerOf(RowType rowType) {
        return new RowDataSerializer(
                rowType.getChildren().stream()
                        .map(type -> TypeMapping.plain(type).copy(true))
                        .toArray(LogicalType[]::new));
    }

    /**
     * Copies a row.
     *
     * @param key has just hashed the row's key
     * @param origin any number by which the caller knows the event
     */
    @SuppressWarnings("EnumOrdinal")
    public void add(KeyHasher key, RowData row, Effect effect, long origin, EventNote note)
            throws IOException {
        boolean noted = note.keeps() || note.place() != null;
        long event = append(records, noted ? NOTED_ROW : ROW, serializer.toBinaryRow(row));
        MemorySegment segment = records.segment(event);
        int at = RecordStore.offset(event);
        segment.putLong(at + HIGH, key.high());
        segment.putLong(at + LOW, key.low());
        segment.putLong(at + ORIGIN, origin);
        segment.put(at + EFFECT, (byte) effect.ordinal());
        if (noted) {
            segment.putBoolean(at + HAS_NOTE, true);
            notes.write(segment, at + ROW, note);
        }
        count++;
    }

    public EventNote note(long event) {
        return isSet(event, HAS_NOTE)
                ? notes.read(records.segment(event), RecordStore.offset(event) + ROW)
                : EventNote.NONE;
    }

    /** Returns a key's last event whose note has a place, or {@link RecordStore#END}. */
    long lastPlaced(long key) {
        long last = RecordStore.END;
        for (long event = first(key); event != RecordStore.END; event = next(event)) {
            last = note(event).place() != null ? event : last;
        }
        return last;
    }

    /** Returns a key's last UPDATE_AFTER from an event on, or {@link RecordStore#END}. */
    long lastUpdateFrom(long start) {
        long last = RecordStore.END;
        for (long event = start; event != RecordStore.END; event = next(event)) {
            if (row(event).getRowKind() == RowKind.UPDATE_AFTER) {
                last = event;
            }
        }
        return last;
    }

    /** Adds a record that has a row after a header of zeros. */
    static long append(RecordStore store, int header, BinaryRowData row) throws IOException {
        int size = row.getSizeInBytes();
        long address = store.append(header + size);
        MemorySegment target = store.segment(address);
        int at = RecordStore.offset(address) + header;
        if (row.getSegments().length == 1) {
            row.getSegments()[0].copyTo(row.getOffset(), target, at, size);
        } else {
            target.put(
                    at, BinarySegmentUtils.copyToBytes(row.getSegments(), row.getOffset(), size));
        }
        return address;
    }

    static RowData rowIn(RecordStore store, long address, int header, int arity) {
        BinaryRowData row = new BinaryRowData(arity);
        row.pointTo(
                store.segment(address),
                RecordStore.offset(address) + header,
                store.size(address) - header);
        return row;
    }

    /** Ends the input. Each key's operation in the result is its last event. */
    public ChangedKeys seal(KeyRanges ranges) throws IOException {
        lastEvents.reserve(count);
        long[] highs = new long[LongHashTable.PREFETCH_GROUP];
        long[] group = new long[highs.length];
        for (long event = records.first(); event != RecordStore.END; ) {
            int size = 0;
            for (; size < group.length && event != RecordStore.END; event = records.next(event)) {
                group[size] = event;
                highs[size++] = high(event);
            }
            lastEvents.prefetch(highs, 0, size);
            for (int i = 0; i < size; i++) {
                link(group[i], lastEvents.put(highs[i], low(group[i]), group[i]));
            }
        }
        return new ChangedKeys(lastEvents, List.of(), ranges);
    }

    private void link(long event, long previous) {
        if (previous != LongHashTable.ABSENT) {
            records.segment(event).putLong(RecordStore.offset(event) + NEXT, first(previous));
            records.segment(previous).putLong(RecordStore.offset(previous) + NEXT, event);
            set(previous, HAS_SUCCESSOR);
        }
    }

    public boolean isEmpty() {
        return count == 0;
    }

    /** The row points into this buffer, and is valid until {@link #clear}. */
    public RowData row(long event) {
        return rowIn(
                records, event, isSet(event, HAS_NOTE) ? NOTED_ROW : ROW, serializer.getArity());
    }

    public Effect effect(long event) {
        return EFFECTS.get(records.segment(event).get(RecordStore.offset(event) + EFFECT));
    }

    public long origin(long event) {
        return field(event, ORIGIN);
    }

    /** Returns the upper half of the hash of the event's key. */
    public long high(long event) {
        return field(event, HIGH);
    }

    public long low(long event) {
        return field(event, LOW);
    }

    /** Returns a key's first event. */
    long first(long key) {
        long first = field(key, NEXT);
        return first == RecordStore.END ? key : first;
    }

    /** Returns the key's event after this one, or {@link RecordStore#END}. */
    long next(long event) {
        return isSet(event, HAS_SUCCESSOR) ? field(event, NEXT) : RecordStore.END;
    }

    @SuppressWarnings("EnumOrdinal")
    void discard(long event) {
        records.segment(event)
                .put(RecordStore.offset(event) + EFFECT, (byte) Effect.NONE.ordinal());
    }

    /** Whether any of a key's events asks for something. */
    public boolean hasEffect(long key) {
        long event = first(key);
        while (event != RecordStore.END && effect(event) == Effect.NONE) {
            event = next(event);
        }
        return event != RecordStore.END;
    }

    /** Changes the number of a key's stored rows that are still to be read, and returns it. */
    public int countStoredRows(long key, int change) {
        MemorySegment segment = records.segment(key);
        int at = RecordStore.offset(key) + STORED_ROWS;
        int rows = segment.getInt(at) + change;
        segment.putInt(at, rows);
        return rows;
    }

    void setMerged(long key) {
        set(key, MERGED);
    }

    boolean isMerged(long key) {
        return isSet(key, MERGED);
    }

    /** Visits the events in their order of arrival. */
    public void forEach(ThrowingConsumer<Long, IOException> visitor) throws IOException {
        for (long event = records.first(); event != RecordStore.END; event = records.next(event)) {
            visitor.accept(event);
        }
    }

    /** Visits the keys that are not merged yet, in the order of their last events. */
    void forEachUnmerged(ThrowingConsumer<Long, IOException> visitor) throws IOException {
        for (long event = records.first(); event != RecordStore.END; event = records.next(event)) {
            if (!isSet(event, HAS_SUCCESSOR) && !isSet(event, MERGED)) {
                visitor.accept(event);
            }
        }
    }

    private long field(long event, int field) {
        return records.segment(event).getLong(RecordStore.offset(event) + field);
    }

    private boolean isSet(long event, int flag) {
        return records.segment(event).getBoolean(RecordStore.offset(event) + flag);
    }

    private void set(long event, int flag) {
        records.segment(event).putBoolean(RecordStore.offset(event) + flag, true);
    }

    public long heapBytes() {
        return records.heapBytes() + lastEvents.heapBytes();
    }

    public void clear() throws IOException {
        records.close();
        lastEvents.clear();
        notes.clear();
        count = 0;
    }

    @Override
    public void close() throws IOException {
        try (records) {
            lastEvents.close();
        }
    }
}
