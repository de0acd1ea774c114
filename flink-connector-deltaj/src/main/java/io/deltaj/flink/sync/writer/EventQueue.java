package io.deltaj.flink.sync.writer;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.event.SyncEvent.RowChange;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One table's events that wait to be written, in their order, as bytes on the heap or on disk. It
 * is drained once.
 *
 * <p>A record is a tag, a length, perhaps a position, and then a binary row or a serialized event.
 * A row's tag is twice the number of its heading, plus one if it has a position.
 */
final class EventQueue {
    private static final int NOT_A_ROW = -2;
    private static final int HEADER_BYTES = 2 * Integer.BYTES;
    private static final int POSITION_BYTES = 2 * Long.BYTES;
    private static final int MIN_CHUNK_BYTES = 512;
    private static final int MAX_CHUNK_BYTES = 64 << 10;

    private final QueueSpace space;
    private final List<Heading> headings = new ArrayList<>();
    private final Map<Heading, Integer> numbers = new HashMap<>();

    /** The older events. No record spans two extents, or two chunks. */
    private final List<Extent> spilled = new ArrayList<>();

    private final List<Chunk> chunks = new ArrayList<>();
    private @Nullable Chunk last;
    private @Nullable Heading lastHeading;
    private int lastNumber;
    private long bytes;

    /** What many rows have in common. */
    private record Heading(
            SourceTable table, SourceSchema schema, List<String> unchanged, boolean repeated) {
        boolean fits(RowChange row) {
            return schema.equals(row.schema())
                    && table.equals(row.table())
                    && unchanged.equals(row.unchanged())
                    && repeated == row.repeated();
        }
    }

    private record Extent(long start, int length) {}

    private static final class Chunk {
        private final byte[] array;
        private final MemorySegment memory;
        private int used;

        Chunk(byte[] array, int used) {
            this.array = array;
            this.memory = MemorySegmentFactory.wrap(array);
            this.used = used;
        }
    }

    EventQueue(QueueSpace space) {
        this.space = space;
    }

    /** Copies an event. If it has a row, that must be binary. */
    void add(SyncEvent event) throws IOException {
        if (event instanceof RowChange change) {
            addRow(change, (BinaryRowData) change.row());
            return;
        }
        byte[] serialized = InstantiationUtil.serializeObject(event);
        Chunk chunk = startRecord(NOT_A_ROW, serialized.length, null);
        chunk.memory.put(chunk.used - serialized.length, serialized);
    }

    private void addRow(RowChange change, BinaryRowData row) {
        if (lastHeading == null || !lastHeading.fits(change)) {
            lastHeading =
                    new Heading(
                            change.table(),
                            change.schema(),
                            List.copyOf(change.unchanged()),
                            change.repeated());
            lastNumber =
                    numbers.computeIfAbsent(
                            lastHeading,
                            added -> {
                                headings.add(added);
                                return headings.size() - 1;
                            });
        }
        int length = row.getSizeInBytes();
        SourcePosition position = change.position();
        Chunk chunk = startRecord(2 * lastNumber + (position == null ? 0 : 1), length, position);
        BinarySegmentUtils.copyToBytes(
                row.getSegments(), row.getOffset(), chunk.array, chunk.used - length, length);
    }

    /** Returns the chunk whose last {@code length} used bytes the caller must fill. */
    private Chunk startRecord(int tag, int length, @Nullable SourcePosition position) {
        int size = HEADER_BYTES + (position == null ? 0 : POSITION_BYTES) + length;
        Chunk chunk = last;
        if (chunk == null || size > chunk.array.length - chunk.used) {
            int usual =
                    chunk == null
                            ? MIN_CHUNK_BYTES
                            : 2 * Math.min(MAX_CHUNK_BYTES / 2, chunk.array.length);
            chunk = new Chunk(space.allocate(Math.max(size, usual)), 0);
            chunks.add(chunk);
            last = chunk;
        }
        chunk.memory.putInt(chunk.used, tag);
        chunk.memory.putInt(chunk.used + Integer.BYTES, length);
        if (position != null) {
            chunk.memory.putLong(chunk.used + HEADER_BYTES, position.millis());
            chunk.memory.putLong(chunk.used + HEADER_BYTES + Long.BYTES, position.offset());
        }
        chunk.used += size;
        bytes += size;
        return chunk;
    }

    /** Returns the size of all its events, wherever they are. */
    long bytes() {
        return bytes;
    }

    /** Moves the events on the heap to disk. */
    void spill() throws IOException {
        Extent open = null;
        for (Chunk chunk : chunks) {
            long start = space.write(chunk.array, chunk.used);
            if (open != null && (long) open.length + chunk.used <= MAX_CHUNK_BYTES) {
                open = new Extent(open.start, open.length + chunk.used);
                spilled.set(spilled.size() - 1, open);
            } else {
                open = new Extent(start, chunk.used);
                spilled.add(open);
            }
        }
        freeHeap();
    }

    /** Hands over all events. A row is valid only during the call that gets it. */
    void drain(ThrowingConsumer<SyncEvent, IOException> target) throws IOException {
        for (Extent extent : spilled) {
            read(new Chunk(space.read(extent.start, extent.length), extent.length), target);
        }
        for (Chunk chunk : chunks) {
            read(chunk, target);
        }
        freeHeap();
    }

    private void freeHeap() {
        chunks.forEach(chunk -> space.release(chunk.array.length));
        chunks.clear();
        last = null;
    }

    private void read(Chunk chunk, ThrowingConsumer<SyncEvent, IOException> target)
            throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("Interrupted while events were being written.");
        }
        MemorySegment memory = chunk.memory;
        MemorySegment[] segments = {memory};
        for (int at = 0; at < chunk.used; ) {
            int tag = memory.getInt(at);
            int length = memory.getInt(at + Integer.BYTES);
            at += HEADER_BYTES;
            SourcePosition position = null;
            if ((tag & 1) != 0) {
                position = new SourcePosition(memory.getLong(at), memory.getLong(at + Long.BYTES));
                at += POSITION_BYTES;
            }
            if (tag == NOT_A_ROW) {
                target.accept(deserialize(chunk.array, at, length));
            } else {
                Heading heading = headings.get(tag / 2);
                BinaryRowData row = new BinaryRowData(heading.schema.rowType().getFieldCount());
                row.pointTo(segments, at, length);
                target.accept(
                        new RowChange(
                                heading.table,
                                heading.schema,
                                row,
                                heading.unchanged,
                                position,
                                heading.repeated));
            }
            at += length;
        }
    }

    private static SyncEvent deserialize(byte[] bytes, int from, int length) throws IOException {
        try {
            return InstantiationUtil.deserializeObject(
                    new ByteArrayInputStream(bytes, from, length),
                    SyncEvent.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IOException(e);
        }
    }
}
