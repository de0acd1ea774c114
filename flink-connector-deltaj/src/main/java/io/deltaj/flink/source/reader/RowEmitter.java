package io.deltaj.flink.source.reader;

import io.deltaj.flink.source.query.SourceQuery;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.jspecify.annotations.Nullable;

import java.util.stream.IntStream;

/**
 * Emits as many rows in each poll as take about a millisecond. Checkpoints wait for the poll, so it
 * must stay short however slow the downstream operators are.
 */
final class RowEmitter {
    private static final long POLL_NANOS = 1_000_000;
    private static final int MAX_ROWS_PER_POLL = 1024;

    private final int @Nullable [] producedFields;
    private int rowsPerPoll = 1;

    RowEmitter(SourceQuery query) {
        int produced = query.rowType().getFieldCount();
        this.producedFields =
                produced == query.plan().columns().size()
                        ? null
                        : IntStream.range(0, produced).toArray();
    }

    /**
     * Emits rows of a chunk from {@code from} on, and returns how many. Tied rows may exceed the
     * maximum.
     */
    int emit(OutputChunk chunk, int from, long maxRows, SourceOutput<RowData> output) {
        int count = (int) Math.min(Math.min(rowsPerPoll, chunk.size() - from), maxRows);
        while (count > 0 && chunk.isTiedToNext(from + count - 1)) {
            count++;
        }
        long start = System.nanoTime();
        for (int i = from; i < from + count; i++) {
            RowData row = chunk.row(i);
            output.collect(
                    producedFields == null
                            ? row
                            : ProjectedRowData.from(producedFields).replaceRow(row));
        }
        long nanos = Math.max(1, System.nanoTime() - start);
        if (count > 0) {
            long affordable =
                    Math.min(
                            count * POLL_NANOS / nanos,
                            Math.min(2L * rowsPerPoll, MAX_ROWS_PER_POLL));
            rowsPerPoll = (int) Math.max(1, affordable);
        }
        return count;
    }
}
