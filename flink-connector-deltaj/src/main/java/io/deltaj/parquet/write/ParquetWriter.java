package io.deltaj.parquet.write;

import io.deltaj.common.Internal;
import io.deltaj.parquet.Compression;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.LeafStats;
import io.deltaj.parquet.read.NotedGroup;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;

import org.apache.parquet.format.ColumnChunk;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Writes one Parquet file. Rows are held, encoded and compressed, until the row group is flushed:
 * by the caller, or by the writer at 128 MB. After an exception it can only be closed.
 */
@Internal
public final class ParquetWriter implements Closeable {
    private static final long ROW_GROUP_BYTES = 128L << 20;
    private static final int FIELD_OVERHEAD = 320;

    /**
     * A row group stays open if sealing its open pages frees at least this fraction of its memory.
     */
    private static final int MIN_FREED_DIVISOR = 4;

    /** Rows go to the columns in steps that stay in cache, and pages end between steps. */
    private static final int STEP_ROWS = 1024;

    private static final int STEP_BYTES = 1 << 20;

    /** Wide rows get longer steps, since each step has a cost for each column. */
    private static final int STEP_BYTES_PER_COLUMN = 2048;

    private final OutputFile output;
    private final ParquetLayout layout;
    private final Workspace workspace;
    private final FooterWriter footer;
    private final Bounds[] bounds;

    /** Empty between row groups. */
    private ChunkWriter[] chunks = {};

    private long rowCount;
    private long groupRows;

    /** Set to false while a method changes the writer, so it stays false if that method fails. */
    private boolean usable = true;

    /**
     * Takes ownership of the output. It is closed by {@link #close}, or at once if the fields are
     * refused.
     */
    public ParquetWriter(OutputFile output, List<Field> fields, Compression compression) {
        this.output = output;
        this.layout = layOut(output, fields);
        this.footer = new FooterWriter(layout);
        this.workspace = new Workspace(compression);
        this.bounds = new Bounds[layout.leaves.size()];
        Arrays.fill(bounds, Bounds.NONE);
    }

    private static ParquetLayout layOut(OutputFile output, List<Field> fields) {
        try {
            return new ParquetLayout(output.location(), fields);
        } catch (RuntimeException refusal) {
            try {
                output.close();
            } catch (IOException e) {
                refusal.addSuppressed(e);
            }
            throw refusal;
        }
    }

    /**
     * Adds rows; batches of a thousand or more are fastest. The batch may be reset as soon as this
     * returns.
     */
    public void write(ColumnBatch batch) throws IOException {
        write(batch, 0, batch.size());
    }

    /** Adds {@code count} consecutive rows of a batch. */
    public void write(ColumnBatch batch, int from, int count) throws IOException {
        Objects.checkFromIndexSize(from, count, batch.size());
        checkShape(batch);
        begin();
        long stepBytes = Math.max(STEP_BYTES, (long) STEP_BYTES_PER_COLUMN * bounds.length);
        for (int done = 0, step; done < count; done += step) {
            step = batch.rowsWithin(from + done, Math.min(STEP_ROWS, count - done), stepBytes);
            writeStep(batch, new Slots(step, from + done, null, null));
        }
        usable = true;
    }

    private void checkShape(ColumnBatch batch) {
        boolean fits = batch.columnCount() == layout.writers.size();
        for (int i = 0; i < batch.columnCount(); i++) {
            fits &= batch.column(i).size() >= batch.size();
        }
        if (!fits) {
            throw new IllegalArgumentException(
                    "A batch for " + output.location() + " needs one value per row and field.");
        }
    }

    private void writeStep(ColumnBatch batch, Slots rows) throws IOException {
        if (groupRows == 0) {
            chunks = new ChunkWriter[bounds.length];
            Arrays.setAll(chunks, i -> new ChunkWriter(layout.leaves.get(i), workspace));
        }
        for (int i = 0; i < batch.columnCount(); i++) {
            layout.writers.get(i).write(batch.column(i), rows, chunks);
        }
        groupRows += rows.count();
        rowCount += rows.count();
        boolean sealed = false;
        for (ChunkWriter chunk : chunks) {
            if (chunk.isPageFull()) {
                chunk.endPage(groupRows);
                sealed = true;
            }
        }
        if (sealed && estimatedGroupSize() >= ROW_GROUP_BYTES) {
            writeRowGroup();
        }
    }

    /** Returns the heap bytes held. {@link #flushRowGroup} releases all but the footer's. */
    public long memorySize() {
        long bytes =
                (long) layout.schema.size() * FIELD_OVERHEAD
                        + footer.memorySize()
                        + bufferedBytes();
        for (Bounds column : bounds) {
            bytes += column.memorySize();
        }
        return bytes;
    }

    private long bufferedBytes() {
        long bytes = workspace.memorySize();
        for (ChunkWriter chunk : chunks) {
            bytes += chunk.memorySize();
        }
        return bytes;
    }

    /**
     * Frees memory at the least cost to the file. An open page takes many times its stored size, so
     * sealing the open pages is tried before ending the row group.
     *
     * @return false, with nothing freed, if the footer has outgrown the row group: only finishing
     *     the file helps then, and further row groups would get ever smaller
     */
    public boolean freeMemory() throws IOException {
        long before = bufferedBytes();
        if (groupRows > 0 && footer.memorySize() > before) {
            return false;
        }
        begin();
        for (ChunkWriter chunk : chunks) {
            chunk.shrink(groupRows);
        }
        workspace.release();
        if (bufferedBytes() > before - before / MIN_FREED_DIVISOR) {
            writeRowGroup();
        }
        usable = true;
        return true;
    }

    /** Returns about how large the file would be if it were finished now. */
    public long estimatedFileSize() {
        long data = output.position() + estimatedGroupSize();
        // Otherwise a target below the size of a footer would give each row a file of its own.
        return data + Math.min(data, footer.estimatedSize(groupRows > 0));
    }

    /**
     * Whether the file would have this size if it were finished now. Before it returns true, it
     * compresses the open pages and dictionaries as a trial, since they may shrink to almost
     * nothing.
     */
    public boolean hasReached(long bytes) throws IOException {
        if (estimatedFileSize() < bytes) {
            return false;
        }
        for (ChunkWriter chunk : chunks) {
            chunk.measureCompression();
        }
        return estimatedFileSize() >= bytes;
    }

    private long estimatedGroupSize() {
        long bytes = 0;
        for (ChunkWriter chunk : chunks) {
            bytes += chunk.estimatedSize();
        }
        return bytes;
    }

    /** Writes the buffered rows, if any, as a row group. */
    public void flushRowGroup() throws IOException {
        begin();
        writeRowGroup();
        usable = true;
    }

    /** Writes the buffered rows, if any, as a {@link NotedGroup}. */
    public void flushRowGroup(byte[] note) throws IOException {
        begin();
        writeRowGroup(note);
        usable = true;
    }

    /** Whether a file of these fields has the layout of the file that holds the group. */
    public static boolean canCopy(NotedGroup group, Location itsFile, List<Field> fields) {
        return new ParquetLayout(itsFile, fields).schema.equals(group.schema());
    }

    /**
     * Ends the open row group, and appends one that {@link #canCopy} accepts, with its note and
     * without its page indexes. The statistics that {@link #finish} returns do not cover it.
     */
    public void copyRowGroup(InputFile from, NotedGroup group) throws IOException {
        if (!layout.schema.equals(group.schema())) {
            throw new IllegalArgumentException(from.location() + " has other columns.");
        }
        begin();
        writeRowGroup();
        long start = output.position();
        footer.add(
                group.copy(from, output).stream()
                        .map(chunk -> new ColumnChunk(0).setMeta_data(chunk))
                        .map(chunk -> new WrittenChunk(chunk, new byte[0], new byte[0]))
                        .toList(),
                start,
                group.rowCount());
        rowCount += group.rowCount();
        usable = true;
    }

    private void writeRowGroup() throws IOException {
        writeRowGroup(null);
    }

    private void writeRowGroup(byte @Nullable [] note) throws IOException {
        if (output.position() == 0) {
            output.write(FooterWriter.MAGIC);
        }
        if (groupRows == 0) {
            return;
        }
        boolean indexed = false;
        for (ChunkWriter chunk : chunks) {
            chunk.endPage(groupRows);
            indexed |= chunk.pageCount() > 1;
        }
        long start = output.position();
        NotingOutput noting = new NotingOutput(output);
        List<WrittenChunk> written = new ArrayList<>(chunks.length);
        for (int i = 0; i < chunks.length; i++) {
            written.add(chunks[i].writeTo(note == null ? output : noting, indexed));
            bounds[i] = bounds[i].merge(chunks[i].bounds(), layout.leaves.get(i).type());
        }
        if (note != null) {
            noting.writeNote(written, note);
        }
        footer.add(written, start, groupRows);
        groupRows = 0;
        release();
    }

    /** Writes the last row group and the footer, and makes the file durable. */
    public WrittenFile finish() throws IOException {
        begin();
        writeRowGroup();
        footer.writeTo(output, rowCount);
        Map<List<String>, LeafStats> stats = new LinkedHashMap<>();
        layout.writers.forEach(writer -> writer.collectStats(bounds, stats));
        return new WrittenFile(output.finish(), rowCount, Collections.unmodifiableMap(stats));
    }

    private void begin() {
        if (!usable) {
            throw new IllegalStateException(
                    "The writer of " + output.location() + " has failed or ended.");
        }
        usable = false;
    }

    private void release() {
        chunks = new ChunkWriter[0];
        workspace.release();
    }

    /** Discards the file unless it was finished. */
    @Override
    public void close() throws IOException {
        usable = false;
        release();
        output.close();
    }
}
