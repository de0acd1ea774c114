package io.deltaj.flink.data.write;

import io.deltaj.flink.data.file.FileLayout;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.storage.Storage;

import org.apache.flink.table.data.RowData;

import java.io.IOException;

@SuppressWarnings({"DoNotCallSuggester", "UnusedVariable"})
final class PartitionedWriter {
    PartitionedWriter(
            Storage storage, WritePlan plan, FileLayout layout, WriterResources resources) {}

    static void validate(WritePlan plan, FileLayout layout) {}

    ColumnBatch beginRow(RowData row) {
        throw new UnsupportedOperationException("PENDING");
    }

    long endRow() throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }

    WrittenFiles flush() throws IOException {
        throw new UnsupportedOperationException("PENDING");
    }

    long bufferedBytes() {
        return 0;
    }

    void close() throws IOException {}
}
