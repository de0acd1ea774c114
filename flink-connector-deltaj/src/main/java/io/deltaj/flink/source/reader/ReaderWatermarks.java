package io.deltaj.flink.source.reader;

import io.deltaj.flink.source.split.DeltaSplit;

import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.table.data.RowData;

import java.util.Optional;

/** A reader's part in the table's watermark. All methods are for the task's thread. */
sealed interface ReaderWatermarks permits StrategyRunner, WatermarkGate {
    /** Emits what is due before a poll, and returns the output for that poll's rows. */
    ReaderOutput<RowData> update(ReaderOutput<RowData> output, boolean hasWork);

    void handle(SourceEvent event);

    /** Whether rows may be emitted. */
    default boolean isOpen() {
        return true;
    }

    /** Sees each assigned or restored split. */
    default void add(DeltaSplit split) {}

    /** Tells the enumerator what is new. It is called before each request for a split. */
    default void report() {}

    /** Is told when watermark alignment pauses or resumes the reader's rows. */
    default void pause(boolean paused) {}

    /** Returns the state to checkpoint beside the reader's splits. */
    default Optional<DeltaSplit> snapshot() {
        return Optional.empty();
    }
}
