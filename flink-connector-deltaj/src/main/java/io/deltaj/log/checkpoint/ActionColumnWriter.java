package io.deltaj.log.checkpoint;

import io.deltaj.log.files.LogDirectory;
import io.deltaj.parquet.Compression;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.read.NotedGroup;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.write.ParquetWriter;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * Writes a Parquet file with one action per row. Row groups are kept small, so that a reader needs
 * little heap.
 */
final class ActionColumnWriter implements Closeable {
    private static final int BATCH_ROWS = 1024;
    private static final int BATCH_BYTES = 2 << 20;
    private static final int SIZE_CHECK_ROWS = 64;
    private static final int ROW_GROUP_BYTES = 16 << 20;

    private final List<Field> columns;
    private final ColumnBatch batch;
    private final ParquetWriter writer;

    ActionColumnWriter(OutputFile output, List<Field> columns) {
        this.columns = columns;
        this.batch = ColumnBatch.of(columns);
        this.writer = new ParquetWriter(output, columns, Compression.SNAPPY);
    }

    List<Field> columns() {
        return columns;
    }

    void write(String action, Map<String, ?> fields) throws IOException {
        if (append(action, fields)) {
            endRowGroup();
        }
    }

    /** Adds a row to the open row group, and returns whether the caller should end that group. */
    boolean append(String action, Map<String, ?> fields) throws IOException {
        for (int i = 0; i < columns.size(); i++) {
            Field column = columns.get(i);
            PlainVectors.append(
                    batch.column(i), column.type(), column.name().equals(action) ? fields : null);
        }
        batch.endRow();
        if (batch.size() == BATCH_ROWS
                || (batch.size() % SIZE_CHECK_ROWS == 0 && batch.dataSize() > BATCH_BYTES)) {
            drain();
            return writer.memorySize() > ROW_GROUP_BYTES;
        }
        return false;
    }

    void endRowGroup() throws IOException {
        drain();
        writer.flushRowGroup();
    }

    void endRowGroup(byte[] note) throws IOException {
        drain();
        writer.flushRowGroup(note);
    }

    void copyRowGroup(LogDirectory log, Location from, NotedGroup group) throws IOException {
        drain();
        try (InputFile in = log.storage().open(from)) {
            writer.copyRowGroup(in, group);
        }
    }

    FileStatus finish() throws IOException {
        drain();
        return writer.finish().status();
    }

    private void drain() throws IOException {
        if (batch.size() > 0) {
            writer.write(batch);
            batch.reset();
        }
    }

    @Override
    public void close() throws IOException {
        writer.close();
    }
}
