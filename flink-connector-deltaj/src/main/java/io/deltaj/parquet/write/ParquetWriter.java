package io.deltaj.parquet.write;

import io.deltaj.common.Internal;
import io.deltaj.parquet.Compression;
import io.deltaj.parquet.schema.Field;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.storage.OutputFile;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/**
 * Writes one Parquet file. Rows are held, encoded and compressed, until the row group is flushed:
 * by the caller, or by the writer at 128 MB. After an exception it can only be closed.
 */
@Internal
@SuppressWarnings("DoNotCallSuggester")
public final class ParquetWriter implements Closeable {

    /** Takes over the output: {@link #finish} finishes it and {@link #close} closes it. */
    public ParquetWriter(OutputFile output, List<Field> fields, Compression compression) {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Adds rows, fastest by the thousand. The batch may be reset as soon as this returns. */
    public void write(ColumnBatch batch) throws IOException {
        write(batch, 0, batch.size());
    }

    /** Adds {@code count} consecutive rows of a batch. */
    public void write(ColumnBatch batch, int from, int count) throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }

    public long rowCount() {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Returns the heap bytes held. {@link #flushRowGroup} releases nearly all of them. */
    public long memorySize() {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Returns about how large the file would be if it were finished now. */
    public long estimatedFileSize() {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Writes the buffered rows, if any, as a row group. */
    public void flushRowGroup() throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Writes the last row group and the footer, and makes the file durable. */
    public WrittenFile finish() throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Discards the file unless it was finished. */
    @Override
    public void close() throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }
}
