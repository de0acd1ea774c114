package io.deltaj.flink.sync.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.DeltaSyncSink;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.TestCluster;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.BasicTypeInfo;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** What only real jobs show: lanes, the restore gate, failover, rescaling and final checkpoints. */
@Timeout(120)
class SyncJobTest extends ShopFixture {
    private static final List<String> TABLES = List.of("a", "b", "c", "d", "e");
    private static final AtomicInteger STAGE_EMITTED = new AtomicInteger();

    @ParameterizedTest
    @CsvSource({
        "execution.runtime-mode, batch",
        "execution.runtime-mode, streaming",
        "execution.checkpointing.interval, 20 ms"
    })
    void boundedInputIsCommittedOnceThoughTheJobCrashesAfterACommit(String key, String value)
            throws Exception {
        StreamExecutionEnvironment env =
                TestCluster.environment(
                        Map.of(
                                key,
                                value,
                                "restart-strategy.type",
                                "fixed-delay",
                                "restart-strategy.fixed-delay.attempts",
                                "2",
                                "restart-strategy.fixed-delay.delay",
                                "1 ms"));
        boolean checkpointed = env.getCheckpointConfig().isCheckpointingEnabled();
        DataGeneratorSource<Long> source =
                new DataGeneratorSource<>(
                        n -> n,
                        12,
                        checkpointed
                                ? RateLimiterStrategy.perCheckpoint(4)
                                : RateLimiterStrategy.noOp(),
                        BasicTypeInfo.LONG_TYPE_INFO);
        boolean sameStepsAgain = !value.equals("streaming");
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "ids")
                .setParallelism(1)
                .sinkTo(
                        sink(
                                (Long n, Collector<SyncEvent> out) -> {
                                    out.collect(row("a", n.intValue()));
                                    if (sameStepsAgain) {
                                        out.collect(
                                                n == 6 ? truncate("b") : row("b", n.intValue()));
                                        out.collect(n == 11 ? drop("c") : row("c", n.intValue()));
                                    }
                                }));
        AtomicBoolean crashed = new AtomicBoolean();
        String commit = sameStepsAgain ? "b/_delta_log/00000000000000000002.json" : "01.json";
        store.after(
                FaultyStorage.once(
                        Op.PUT_IF_ABSENT,
                        commit,
                        call -> {
                            crashed.set(true);
                            throw new Crash();
                        }));

        env.execute();

        assertThat(crashed).isTrue();
        assertThat(table("a").ids()).isEqualTo(IntStream.range(0, 12).boxed().toList());
        if (sameStepsAgain) {
            assertThat(table("b").ids()).containsExactly(7, 8, 9, 10, 11);
            assertThat(folder("c")).doesNotExist();
        }
    }

    @Test
    void twoSinksGoThroughSavepointsAndRescalingAndDrain(@TempDir Path savepoints)
            throws Exception {
        String target = savepoints.toUri().toString();
        JobClient first = awaitStage(startTwoSinks(2, 1, null), 1);
        // Such a savepoint commits nothing, so the next job restores pending rows and alterations.
        String pending = first.triggerSavepoint(target, SavepointFormatType.CANONICAL).get();
        TestCluster.cancelJobs();

        CountDownLatch released = new CountDownLatch(1);
        store.before(
                call -> {
                    if (call.is(Op.PUT_IF_ABSENT, "shop.db/a/_delta_log")) {
                        Await.until("the commit is released", () -> released.getCount() == 0);
                    }
                });
        JobClient second = startTwoSinks(5, 2, pending);
        Await.untilAsserted(
                () ->
                        assertThat(statesOf(second, "other: Writer"))
                                .containsOnly(ExecutionState.RUNNING));
        assertThat(statesOf(second, "main: Writer"))
                .hasSize(5)
                .doesNotContain(ExecutionState.RUNNING);
        released.countDown();
        String stopped =
                awaitStage(second, 2)
                        .stopWithSavepoint(false, target, SavepointFormatType.CANONICAL)
                        .get();
        assertThat(TABLES).allSatisfy(name -> assertThat(table(name).ids()).containsExactly(1, 2));
        assertThat(folder("gone")).doesNotExist();

        awaitStage(startTwoSinks(1, 3, stopped), 3)
                .stopWithSavepoint(true, target, SavepointFormatType.CANONICAL)
                .get();
        assertThat(TABLES)
                .allSatisfy(name -> assertThat(table(name).ids()).containsExactly(1, 2, 3));
        assertThat(table("other").ids()).containsExactly(1, 2, 3);
    }

    @Test
    void jobsThatWouldNeverCommitOrShareOneSinkObjectAreRefused() {
        DeltaSyncSink<Integer> sink = sink(SyncJobTest::eventsOf);
        StreamExecutionEnvironment unbounded = TestCluster.environment();
        stage(unbounded, 1).sinkTo(sink);
        StreamExecutionEnvironment twice = TestCluster.environment();
        twice.fromData(1).sinkTo(sink);
        twice.fromData(2).sinkTo(sink);

        assertThatThrownBy(unbounded::getStreamGraph).hasMessageContaining("checkpointing is off");
        assertThatThrownBy(twice::getStreamGraph).hasMessageContaining("Give it their union");
    }

    /** Steps in flight would be restored after the gate has opened. */
    @Test
    void jobWithUnalignedCheckpointsAlignsAllExchangesOfTheSink() {
        StreamExecutionEnvironment env =
                TestCluster.environment(
                        Map.of(
                                "execution.checkpointing.interval", "1 h",
                                "execution.checkpointing.unaligned.enabled", "true"));
        stage(env, 1).sinkTo(sink(SyncJobTest::eventsOf));
        StreamGraph graph = env.getStreamGraph();

        assertThat(graph.getJobGraph().getNumberOfVertices()).isEqualTo(4);
        assertThat(graph.getStreamNodes())
                .flatMap(StreamNode::getOutEdges)
                .noneMatch(StreamEdge::supportsUnalignedCheckpoints);
    }

    private static void eventsOf(Integer stage, Collector<SyncEvent> out) {
        if (stage == 1) {
            for (String name : TABLES) {
                out.collect(row(name, 0));
                out.collect(truncate(name));
            }
            out.collect(row("gone", 0));
            out.collect(drop("gone"));
        }
        TABLES.forEach(name -> out.collect(row(name, stage)));
    }

    private JobClient startTwoSinks(int parallelism, int stage, String savepoint) throws Exception {
        Map<String, String> settings =
                new HashMap<>(
                        Map.of(
                                "execution.checkpointing.interval",
                                "1 h",
                                "execution.checkpointing.min-pause",
                                "1 h"));
        if (savepoint != null) {
            settings.put("execution.state-recovery.path", savepoint);
        }
        STAGE_EMITTED.set(0);
        StreamExecutionEnvironment env =
                TestCluster.environment(settings).setParallelism(parallelism);
        DataStream<Integer> stages = stage(env, stage);
        stages.sinkTo(sink(SyncJobTest::eventsOf)).name("main").uid("main");
        stages.sinkTo(sink((Integer id, Collector<SyncEvent> out) -> out.collect(row("other", id))))
                .name("other")
                .uid("other");
        return env.executeAsync();
    }

    private static JobClient awaitStage(JobClient job, int stage) throws Exception {
        CommonTestUtils.waitForAllTaskRunning(TestCluster.get(), job.getJobID(), false);
        Await.until("the source has emitted", () -> STAGE_EMITTED.get() == stage);
        return job;
    }

    private static List<ExecutionState> statesOf(JobClient job, String task) throws Exception {
        List<ExecutionState> states = new ArrayList<>();
        for (AccessExecutionVertex vertex :
                TestCluster.get()
                        .getExecutionGraph(job.getJobID())
                        .get()
                        .getAllExecutionVertices()) {
            if (vertex.getTaskNameWithSubtaskIndex().contains(task)) {
                states.add(vertex.getExecutionState());
            }
        }
        return states;
    }

    private <T> DeltaSyncSink<T> sink(FlatMapFunction<T, SyncEvent> toEvents) {
        return DeltaSyncSink.builder(Map.of("warehouse", store.path(warehouse)), toEvents).build();
    }

    @SuppressWarnings("deprecation") // The shortest source that is unbounded and has no state.
    private static DataStream<Integer> stage(StreamExecutionEnvironment env, int stage) {
        return env.addSource(new OneStage(stage));
    }

    @SuppressWarnings("deprecation")
    private static final class OneStage implements SourceFunction<Integer> {
        private static final long serialVersionUID = 1L;
        private final int stage;
        private volatile boolean cancelled;

        OneStage(int stage) {
            this.stage = stage;
        }

        @Override
        public void run(SourceContext<Integer> context) {
            synchronized (context.getCheckpointLock()) {
                context.collect(stage);
            }
            STAGE_EMITTED.set(stage);
            Await.until("the job stops", () -> cancelled);
        }

        @Override
        public void cancel() {
            cancelled = true;
        }
    }
}
