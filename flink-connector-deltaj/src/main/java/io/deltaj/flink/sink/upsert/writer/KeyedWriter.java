package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;

import org.apache.flink.table.data.RowData;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/** Turns one subtask's puts and deletes into a flush, by one kind of rule. */
interface KeyedWriter extends Closeable {
    WriteResult NOTHING = new WriteResult.Upserted(List.of(), List.of(), null);

    /** A {@link BadRowException} leaves nothing of the row behind. */
    void write(RowData row, Effect effect) throws IOException;

    /**
     * Takes an UPDATE_AFTER that was refused, so that its UPDATE_BEFORE does not delete the key.
     */
    void refusedUpdate(RowData row) throws IOException;

    WriteResult flush(boolean endOfInput) throws IOException;

    void changeLayout(WriterContext changed) throws IOException;

    long bufferedBytes();

    /** Frees the buffers that it keeps for the next flush. */
    default void dropCaches() throws IOException {}
}
