package io.deltaj.flink.sink.mode;

import io.deltaj.flink.sink.committable.WriteResult;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;

import java.io.Closeable;
import java.io.IOException;

/** One subtask's writer. It remembers nothing across a flush: the sink keeps no writer state. */
@Internal
public interface ModeWriter extends Closeable {

    /** Takes a row that the caller may reuse as soon as this returns. */
    void write(RowData row) throws IOException;

    /** Makes everything since the last flush durable. */
    WriteResult flush() throws IOException;

    /** Returns the heap held now. It is called often, and only by the writing thread. */
    long bufferedBytes();

    /** Discards what was not flushed. */
    @Override
    void close() throws IOException;
}
