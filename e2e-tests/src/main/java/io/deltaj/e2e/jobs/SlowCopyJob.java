package io.deltaj.e2e.jobs;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.source.DeltaSource;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

import java.io.File;

/** Streams one table into a partitioned one, slowly enough to be interrupted on the way. */
public final class SlowCopyJob {
    private SlowCopyJob() {}

    /** Takes the two paths, the partition column, and a file whose creation lifts the throttle. */
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        DeltaSource source = DeltaSource.builder(args[0]).option("scan.version", "0").build();
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "input")
                .filter(new Throttle(5, new File(args[3])))
                .sinkTo(
                        DeltaSink.builder(args[1], source.getRowType())
                                .partitionBy(args[2])
                                .build());
        env.executeAsync("copy");
    }
}
