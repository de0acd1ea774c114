package io.deltaj.e2e.jobs;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.source.DeltaSource;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

/** Streams one table into a partitioned one, slowly enough to be interrupted on the way. */
public final class SlowCopyJob {
    private SlowCopyJob() {}

    /** Takes the two paths, the partition column, and the most rows per millisecond and subtask. */
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        DeltaSource source = DeltaSource.builder(args[0]).option("scan.version", "0").build();
        RowType type = ((InternalTypeInfo<RowData>) source.getProducedType()).toRowType();
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "input")
                .filter(new Throttle(Integer.parseInt(args[3])))
                .sinkTo(DeltaSink.builder(args[1], type).partitionBy(args[2]).build());
        env.executeAsync("copy");
    }
}
