package io.deltaj.flink.data.sort;

import io.deltaj.flink.data.sort.MemoryRun.Chunk;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.IntVector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A stable external sort of rows by an unsigned long key. The caller watches {@link #memorySize}
 * and decides when to {@link #spill}. Closing deletes the spill files.
 */
@Internal
public final class BatchSorter implements Closeable {
    private static final int CHUNK_ROWS = 1 << MemoryRun.ROW_BITS;
    private static final int MAX_CHUNKS = 1 << (29 - MemoryRun.ROW_BITS);
    private static final int MAX_MERGED_FILES = 32;

    /** Reading a spill file holds a row group compressed, decompressed and decoded. */
    private static final int COPIES_WHILE_READING = 4;

    private final List<Field> fields;
    private final Path directory;
    private final long chunkBytes;
    private final int mergedFiles;
    private final List<Chunk> chunks = new ArrayList<>();
    private final List<SpillFile> spills = new ArrayList<>();
    private Chunk current;
    private long currentBytes;
    private long sealedMemory;

    /**
     * @param chunkBytes the size of the sorted batches
     * @param mergeMemory about how many bytes the merge of spill files may use
     */
    public BatchSorter(List<Field> fields, Path directory, long chunkBytes, long mergeMemory) {
        this.fields = fields;
        this.directory = directory;
        this.chunkBytes = chunkBytes;
        long affordable = mergeMemory / (COPIES_WHILE_READING * chunkBytes);
        this.mergedFiles = (int) Math.max(2, Math.min(MAX_MERGED_FILES, affordable));
        this.current = newChunk();
    }

    /** Returns the batch to which the next row must be appended, before {@link #added}. */
    public ColumnBatch batch() {
        return current.batch().rows();
    }

    /** Records the key and approximate size of the row just appended to {@link #batch}. */
    public void added(long key, int bytes) throws IOException {
        current.batch().keys().append(key);
        current.rowBytes().append(bytes);
        currentBytes += bytes;
        if (current.batch().size() == CHUNK_ROWS || currentBytes >= chunkBytes) {
            seal();
            if (chunks.size() == MAX_CHUNKS) {
                spill();
            }
        }
    }

    /** Returns the heap bytes held, including those that sorting will need. */
    public long memorySize() {
        return sealedMemory + memorySize(current);
    }

    /** Moves the buffered rows, if any, to a file. */
    public void spill() throws IOException {
        seal();
        if (!chunks.isEmpty()) {
            spills.add(store(new MemoryRun(fields, chunks, chunkBytes)));
            chunks.clear();
            sealedMemory = 0;
        }
    }

    /** Ends the input. The result must be closed before this sorter. */
    public SortedRows sorted() throws IOException {
        if (spills.isEmpty()) {
            seal();
            return new MemoryRun(fields, chunks, chunkBytes);
        }
        spill();
        // Merging only adjacent files keeps the sort stable.
        for (int first = 0; spills.size() > mergedFiles; first++) {
            first = first + 1 < spills.size() ? first : 0;
            int count = Math.min(mergedFiles, spills.size() - mergedFiles + 1);
            List<SpillFile> group = spills.subList(first, Math.min(spills.size(), first + count));
            SpillFile merged = store(new MergedRuns(fields, group, chunkBytes));
            List<SpillFile> replaced = List.copyOf(group);
            group.clear();
            spills.add(first, merged);
            delete(replaced);
        }
        return new MergedRuns(fields, spills, chunkBytes);
    }

    private SpillFile store(SortedRows rows) throws IOException {
        try (rows) {
            SpillFile file = new SpillFile(fields, directory);
            file.write(rows, chunkBytes);
            return file;
        }
    }

    private void seal() {
        if (current.batch().size() > 0) {
            chunks.add(current);
            sealedMemory += memorySize(current);
            current = newChunk();
            currentBytes = 0;
        }
    }

    private Chunk newChunk() {
        return new Chunk(KeyedBatch.empty(fields), new IntVector());
    }

    private static long memorySize(Chunk chunk) {
        return chunk.batch().memorySize()
                + chunk.rowBytes().memorySize()
                + (long) MemoryRun.BYTES_PER_ROW * chunk.batch().size();
    }

    @Override
    public void close() throws IOException {
        chunks.clear();
        delete(spills);
    }

    private static void delete(List<SpillFile> files) throws IOException {
        try {
            IOUtils.closeAll(files);
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        }
    }
}
