package io.deltaj.flink.sink;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** Writes rows to a Delta table, exactly once. */
@PublicEvolving
@SuppressWarnings("DoNotCallSuggester")
public final class DeltaSink implements Sink<RowData> {
    private static final long serialVersionUID = 1L;

    public static DeltaSinkBuilder builder(String path, RowType rowType) {
        return new DeltaSinkBuilder(path, rowType);
    }

    @Override
    public SinkWriter<RowData> createWriter(WriterInitContext context) {
        throw new UnsupportedOperationException("PENDING");
    }
}
