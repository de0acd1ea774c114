package io.deltaj.flink.sink.mode;

import io.deltaj.flink.sink.committable.WriteResult;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;

import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Writes one subtask's rows for a {@link WriteMode}. The sink keeps no writer state, so whatever
 * the writer holds across a flush must be a cache that it can rebuild.
 */
@Internal
public interface ModeWriter extends Closeable {

    /** Writes a row. The caller may reuse the row as soon as this returns. */
    void write(RowData row) throws IOException;

    /** Writes a row from a database's log. Only a mode with a key makes use of its origin. */
    default void write(RowData row, RowOrigin origin) throws IOException {
        if (!origin.unchanged().isEmpty()) {
            throw new IllegalStateException("Only a row with a key can keep stored values");
        }
        write(row);
    }

    /**
     * Gets ready for rows with {@linkplain RowOrigin#unchanged unchanged} fields. Returns the rows
     * that it had to flush for that, if any.
     */
    default Optional<WriteResult> startKeeping() throws IOException {
        return Optional.empty();
    }

    /** Gives up what it has learnt from rows' origins. All rows must be flushed. */
    default Optional<WriterMemory> takeMemory() throws IOException {
        return Optional.empty();
    }

    /** Takes over a former writer's memory before the first row. The caller still closes it. */
    default void useMemory(WriterMemory memory) throws IOException {}

    /** Takes note of a row that was refused before it could be written. */
    default void refused(RowData row) throws IOException {}

    /** Makes everything since the last flush durable. */
    WriteResult flush(boolean endOfInput) throws IOException;

    /**
     * Writes the following rows for a changed metadata or protocol. It is called only when all rows
     * are flushed.
     */
    void changeLayout(WriterContext changed) throws IOException;

    /**
     * Returns the heap that the writer holds. It is called often, and only by the writing thread.
     */
    long bufferedBytes();

    /** Returns about the heap that the writer keeps between flushes, to be faster. */
    default long cachedBytes() {
        return 0;
    }

    /** Frees the {@link #cachedBytes}. It is called only when all rows are flushed. */
    default void dropCaches() throws IOException {}

    /** Returns the mode's own gauges by metric name. Another thread reads them. */
    default Map<String, LongSupplier> gauges() {
        return Map.of();
    }

    /** Discards the rows that were not flushed. */
    @Override
    void close() throws IOException;
}
