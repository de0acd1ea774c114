package io.deltaj.flink.table.source;

import io.deltaj.flink.source.DeltaSource;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The forms in which a scan enters the job. */
final class ScanProviders {
    private ScanProviders() {}

    /**
     * The planner asks whether a batch scan is bounded before it projects. Building the source
     * later lets a query read an old version that lacks columns which the query does not use.
     */
    record Batch(Supplier<DeltaSource> source, Optional<Integer> getParallelism)
            implements SourceProvider {
        @Override
        public Source<RowData, ?, ?> createSource() {
            return source.get();
        }

        @Override
        public boolean isBounded() {
            return true;
        }
    }

    /**
     * @param getParallelism for Flink to apply, with an exchange after the source
     * @param chainedParallelism for the source and the operators that are chained to it
     */
    record Stream(
            DeltaSource source,
            WatermarkStrategy<RowData> watermarks,
            Optional<Integer> getParallelism,
            Optional<Integer> chainedParallelism)
            implements DataStreamScanProvider {
        @Override
        public DataStream<RowData> produceDataStream(
                ProviderContext context, StreamExecutionEnvironment environment) {
            DataStreamSource<RowData> rows = environment.fromSource(source, watermarks, "deltaj");
            chainedParallelism.ifPresent(rows::setParallelism);
            return rows;
        }

        @Override
        public boolean isBounded() {
            return source.getBoundedness() == Boundedness.BOUNDED;
        }
    }

    /** The one row of a local aggregate whose every field is {@code COUNT(*)}. */
    record Count(long rows, RowType type) implements DataStreamScanProvider {
        @Override
        public DataStream<RowData> produceDataStream(
                ProviderContext context, StreamExecutionEnvironment environment) {
            GenericRowData row = new GenericRowData(type.getFieldCount());
            for (int i = 0; i < row.getArity(); i++) {
                row.setField(i, rows);
            }
            return environment.fromData(List.<RowData>of(row), InternalTypeInfo.of(type));
        }

        @Override
        public boolean isBounded() {
            return true;
        }
    }
}
