package io.deltaj.flink.upgrade;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.source.DeltaSource;
import io.deltaj.testing.TestCluster;

import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.table.data.RowData;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The jobs whose savepoints are checked in. Each copies the table {@code in} to the table {@code
 * out}, and counts the rows in between, since an upsert would hide one that came twice. Their uids
 * and the rows of {@link #CHANGES} are part of every generation.
 */
enum CopyJob {
    APPEND,
    UPSERT;

    /** How many rows the source emits for {@code in} as it is checked in. */
    static final long CHANGES = 580;

    /** The rows that have passed, before and after a restore. */
    static final AtomicLong PASSED = new AtomicLong();

    /** Those of them that a savepoint accounts for. */
    static final AtomicLong RESTORED = new AtomicLong();

    /** The watermark in the savepoints of generation 5 and later. */
    static final long WATERMARK = 1_740_873_600_000L;

    static volatile long pauseMillis;

    /** False in a restored job, so that it can have the watermark only from its state. */
    static volatile boolean emitsWatermark;

    String folderName() {
        return name().toLowerCase(Locale.ROOT);
    }

    JobClient start(Path folder, Map<String, String> settings) throws Exception {

        DeltaSource source =
                DeltaSource.builder(folder.resolve("in").toString())
                        .changes(this == APPEND ? ChangeMode.APPEND : ChangeMode.CHANGELOG)
                        .pollInterval(Duration.ofMillis(20))
                        .build();
        DeltaSink sink =
                DeltaSink.builder(folder.resolve("out").toString(), source.getRowType())
                        .primaryKey(this == APPEND ? List.of() : List.of("id"))
                        .autoCompact(false)
                        .build();
        return start(source, sink, settings);
    }

    static JobClient start(DeltaSource source, Sink<RowData> sink, Map<String, String> settings)
            throws Exception {
        PASSED.set(0);
        RESTORED.set(0);
        pauseMillis = 0;
        emitsWatermark = false;
        var environment = TestCluster.environment(settings);
        environment
                .fromSource(source, WatermarkStrategy.noWatermarks(), "in")
                .uid("in")
                .map(new Counter(), source.getProducedType())
                .uid("counter")
                .assignTimestampsAndWatermarks(
                        WatermarkStrategy.forGenerator(context -> new FixedWatermark()))
                .uid("watermark")
                .sinkTo(sink)
                .uid("out");
        return environment.executeAsync();
    }

    private static final class FixedWatermark implements WatermarkGenerator<RowData> {
        @Override
        public void onEvent(RowData row, long timestamp, WatermarkOutput output) {}

        @Override
        public void onPeriodicEmit(WatermarkOutput output) {
            if (emitsWatermark) {
                output.emitWatermark(new Watermark(WATERMARK));
            }
        }
    }

    private static final class Counter
            implements MapFunction<RowData, RowData>, CheckpointedFunction {
        private static final long serialVersionUID = 1L;

        private transient ListState<Long> state;
        private long count;

        @Override
        public void initializeState(FunctionInitializationContext context) throws Exception {
            state =
                    context.getOperatorStateStore()
                            .getListState(
                                    new ListStateDescriptor<>("count", LongSerializer.INSTANCE));
            state.get().forEach(part -> count += part);
            RESTORED.addAndGet(count);
            PASSED.addAndGet(count);
        }

        @Override
        public RowData map(RowData row) throws InterruptedException {
            Thread.sleep(pauseMillis);
            count++;
            PASSED.incrementAndGet();
            return row;
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) throws Exception {
            state.update(List.of(count));
        }
    }
}
