package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.Internal;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * A list of records of any size, which the caller reads and changes in place. They are on the heap
 * up to a budget, and then in a {@link MappedFile}. A record's address is positive.
 */
@Internal
public final class RecordStore implements Closeable {
    /** The address after the last record. */
    public static final long END = 0;

    /** Small enough that the garbage collector does not treat a chunk as a huge object. */
    private static final int HEAP_CHUNK_BYTES = 256 << 10;

    /** Chunks start small, because a sink of many tables has many stores with few records. */
    private static final int FIRST_CHUNK_BYTES = 4 << 10;

    private static final int MAPPED_CHUNK_BYTES = 16 << 20;

    private final Path directory;
    private final LongSupplier heapBudget;

    /** A record is preceded by its size plus one, so a zero ends a chunk. */
    private final List<MemorySegment> chunks = new ArrayList<>();

    private @Nullable MappedFile file;
    private int used;
    private long heapBytes;

    public RecordStore(Path directory, LongSupplier heapBudget) {
        this.directory = directory;
        this.heapBudget = heapBudget;
    }

    /** Adds a record of zeros, and returns its address. */
    public long append(int size) throws IOException {
        int needed = Math.addExact(size, 2 * Integer.BYTES);
        if (chunks.isEmpty() || needed > chunks.get(chunks.size() - 1).size() - used) {
            chunks.add(allocate(needed));
            used = 0;
        }
        chunks.get(chunks.size() - 1).putInt(used, size + 1);
        long address = addressOf(chunks.size() - 1, used + Integer.BYTES);
        used += Integer.BYTES + size;
        return address;
    }

    private MemorySegment allocate(int needed) throws IOException {
        long grown = Math.min(Math.max(heapBytes, FIRST_CHUNK_BYTES), HEAP_CHUNK_BYTES);
        int size = Math.max(needed, (int) grown);
        if (chunks.isEmpty()
                || heapBytes + size <= Math.max(HEAP_CHUNK_BYTES, heapBudget.getAsLong())) {
            heapBytes += size;
            return MemorySegmentFactory.allocateUnpooledSegment(size);
        }
        if (file == null) {
            file = new MappedFile(directory);
        }
        return MemorySegmentFactory.wrapOffHeapMemory(
                file.extend(Math.max(needed, MAPPED_CHUNK_BYTES)));
    }

    private static long addressOf(int chunk, int offset) {
        return (long) chunk << Integer.SIZE | offset;
    }

    public MemorySegment segment(long address) {
        return chunks.get((int) (address >>> Integer.SIZE));
    }

    /** Returns where a record starts in its {@link #segment}. */
    public static int offset(long address) {
        return (int) address;
    }

    public int size(long address) {
        return segment(address).getInt(offset(address) - Integer.BYTES) - 1;
    }

    public long first() {
        return chunks.isEmpty() ? END : addressOf(0, Integer.BYTES);
    }

    public long next(long address) {
        int end = offset(address) + size(address);
        int chunk = (int) (address >>> Integer.SIZE);
        if (chunks.get(chunk).getInt(end) != 0) {
            return addressOf(chunk, end + Integer.BYTES);
        }
        return chunk + 1 < chunks.size() ? addressOf(chunk + 1, Integer.BYTES) : END;
    }

    public long heapBytes() {
        return heapBytes;
    }

    /** Drops all records. Nothing may point into them any more. The store can be filled again. */
    @Override
    public void close() throws IOException {
        chunks.clear();
        heapBytes = 0;
        MappedFile dropped = file;
        file = null;
        if (dropped != null) {
            dropped.close();
        }
    }
}
