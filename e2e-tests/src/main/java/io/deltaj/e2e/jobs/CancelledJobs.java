package io.deltaj.e2e.jobs;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.source.DeltaSource;
import io.deltaj.log.DeltaLog;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

import java.io.File;

/** Starts one back-pressured upsert job after another, and cancels each once it has committed. */
public final class CancelledJobs {
    private CancelledJobs() {}

    /** Takes the two paths and the number of jobs. */
    public static void main(String[] args) throws Exception {
        DeltaLog target = DeltaLog.forTable(args[1]);
        for (int i = 0; i < Integer.parseInt(args[2]); i++) {
            StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
            env.enableCheckpointing(100).setParallelism(1);
            DeltaSource source = DeltaSource.builder(args[0]).build();
            env.fromSource(source, WatermarkStrategy.noWatermarks(), "input")
                    .filter(new Throttle(1, new File(args[0], "never-released")))
                    .sinkTo(
                            DeltaSink.builder(args[1], source.getRowType())
                                    .primaryKey("id")
                                    .autoCompact(true)
                                    .build());
            long before = target.update().getVersion();
            JobClient job = env.executeAsync("cancelled");
            while (target.update().getVersion() < before + 2
                    && !job.getJobStatus().get().isTerminalState()) {
                Thread.sleep(50);
            }
            job.cancel().get();
            while (!job.getJobStatus().get().isTerminalState()) {
                Thread.sleep(20);
            }
        }
    }
}
