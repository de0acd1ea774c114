package io.deltaj.flink.source.reader;

import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

/**
 * The output of a {@link DeltaReader}. It takes only rows, since {@link WatermarkingReader} emits
 * the watermarks.
 */
@FunctionalInterface
interface RowOutput extends ReaderOutput<RowData> {
    @Override
    default void collect(RowData row) {
        collect(row, TimestampAssigner.NO_TIMESTAMP);
    }

    @Override
    default void emitWatermark(Watermark watermark) {
        throw new UnsupportedOperationException();
    }

    @Override
    default void markIdle() {
        throw new UnsupportedOperationException();
    }

    @Override
    default void markActive() {
        throw new UnsupportedOperationException();
    }

    @Override
    default SourceOutput<RowData> createOutputForSplit(String splitId) {
        return this;
    }

    @Override
    default void releaseOutputForSplit(String splitId) {}
}
