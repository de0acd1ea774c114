package io.deltaj.flink.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions.Distribution;
import io.deltaj.flink.source.DeltaSource;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.BasicTypeInfo;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;

/** What only real jobs show: the topology, final checkpoints, failover and savepoints. */
@Timeout(120)
class SinkJobTest extends SinkFixture {
    private static final Map<String, String> CHECKPOINTS =
            Map.of("execution.checkpointing.interval", "50 ms");
    private static final Map<String, String> SAVEPOINTS_ONLY =
            Map.of(
                    "execution.checkpointing.interval",
                    "1 h",
                    "execution.checkpointing.min-pause",
                    "1 h");

    @AfterEach
    void cancelJobs() throws Exception {
        TestCluster.cancelJobs();
    }

    @ParameterizedTest
    @CsvSource({
        "execution.runtime-mode, streaming",
        "execution.runtime-mode, batch",
        "execution.runtime-mode, automatic",
        "execution.checkpointing.interval, 50 ms"
    })
    void reusedRowsOfABoundedInputAreThereWhenTheJobEnds(String key, String value)
            throws Exception {
        StreamExecutionEnvironment env =
                TestCluster.environment(Map.of(key, value, "pipeline.object-reuse", "true"));
        calls(env.fromSequence(0, 999)).sinkTo(sink().partitionBy("city").build());

        env.execute();

        assertThat(rows())
                .isEqualTo(
                        IntStream.range(0, 1000)
                                .mapToObj(id -> "[" + id + ",\"c" + id % 3 + "\"]")
                                .sorted()
                                .toList());
    }

    @Test
    void speculativeBatchJobThatFailsAroundItsCommitLeavesOneCopy() throws Exception {
        insert(sink());
        StreamExecutionEnvironment env =
                restarting(
                        Map.of(
                                "execution.runtime-mode",
                                "batch",
                                "execution.batch.speculative.enabled",
                                "true",
                                "execution.checkpointing.interval",
                                "1 h"));
        calls(env.fromSequence(0, 99)).sinkTo(sink().build());
        store.before(FaultyStorage.failOnce(Op.FINISH, ".parquet"));
        store.after(atNextCommit(SinkFixture::crash));

        env.execute();

        assertThat(ids()).isEqualTo(upTo(100));
        assertThat(version()).isEqualTo(1);
    }

    @Test
    void shuffledJobWithUnalignedCheckpointsSurvivesFailuresInEachStage() throws Exception {
        StreamExecutionEnvironment env =
                restarting(
                        Map.of(
                                "execution.checkpointing.interval",
                                "20 ms",
                                "execution.checkpointing.unaligned.enabled",
                                "true"));
        DataGeneratorSource<Long> source =
                new DataGeneratorSource<>(
                        n -> n,
                        300,
                        RateLimiterStrategy.perCheckpoint(60),
                        BasicTypeInfo.LONG_TYPE_INFO);
        calls(env.fromSource(source, WatermarkStrategy.noWatermarks(), "ids").rebalance())
                .sinkTo(sink().partitionBy("city").distribution(Distribution.HASH).build());
        store.before(FaultyStorage.failOnce(Op.FINISH, "city=c1"));
        store.before(FaultyStorage.once(Op.PUT_IF_ABSENT, "01.json", call -> crash()));
        store.after(FaultyStorage.once(Op.PUT_IF_ABSENT, "02.json", call -> crash()));

        env.execute();

        assertThat(ids()).isEqualTo(upTo(300));
    }

    @Test
    void twoSinksGoThroughSavepointsAndRescalingAndDrain() throws Exception {
        String savepoints = path.resolveSibling("savepoints").toUri().toString();
        JobClient first = startTwoSinks(2, 0, null);
        // Such a savepoint commits nothing, so the next job restores pending files.
        String pending = first.triggerSavepoint(savepoints, SavepointFormatType.CANONICAL).get();
        first.cancel().get();
        TestCluster.cancelJobs();

        String stopped =
                startTwoSinks(5, 1, pending)
                        .stopWithSavepoint(false, savepoints, SavepointFormatType.CANONICAL)
                        .get();
        assertThat(ids()).containsExactly(0, 0, 1, 1);

        JobClient last = startTwoSinks(1, 2, stopped);
        last.stopWithSavepoint(true, savepoints, SavepointFormatType.CANONICAL).get();
        assertThat(ids()).containsExactly(0, 0, 1, 1, 2, 2);
        assertThat(table.snapshot().transactions()).hasSize(2);
    }

    @Test
    void metricsShowWhatWasWrittenAndCommitted() throws Exception {
        StreamExecutionEnvironment env = TestCluster.environment(CHECKPOINTS);
        calls(oneRowThenIdle(env, 1)).sinkTo(sink().build());
        JobID job = env.executeAsync().getJobID();

        Await.until(
                "the row is committed", () -> metric(job, "committedVersion").equals(List.of(1L)));

        long bytes = Files.size(dataFiles().get(0));
        for (String one : List.of("numCommits", "numFilesCommitted", "numRowsCommitted")) {
            assertThat(metric(job, one)).as(one).containsExactly(1L);
        }
        Await.until(
                "the attempts are counted",
                () -> metric(job, "lastCommitAttempts").equals(List.of(1L)));
        assertThat(metric(job, "numBytesCommitted")).containsExactly(bytes);
        assertThat(metric(job, "numBytesSend")).containsExactlyInAnyOrder(0L, bytes);
        assertThat(metric(job, "millisSinceLastCommit")).hasSize(1);
        assertThat(metric(job, "lastCommitMillis")).hasSize(1);
        assertThat(metric(job, "bufferedBytes")).hasSize(2);
        assertThat(metric(job, "bufferLimitBytes")).containsOnly(WriterResources.defaultBudget(16));
    }

    @Test
    void metricsCountTheRowsThatWritersAndTheCommitterReject() throws Exception {
        TestTables.create(path, "id INT, city STRING", Map.of("delta.constraints.a", "id <> 1"));
        StreamExecutionEnvironment env = TestCluster.environment(SAVEPOINTS_ONLY);
        calls(oneRowThenIdle(env, 1).union(oneRowThenIdle(env, 2)))
                .sinkTo(sink().option("sink.on-bad-row", "reject").build());
        JobID job = env.executeAsync().getJobID();
        CommonTestUtils.waitForAllTaskRunning(TestCluster.get(), job, false);
        Await.until("both rows are written", () -> total(job, "numRecordsSend") == 2);
        Await.until("a writer rejects one", () -> total(job, "numRecordsSendErrors") == 1);

        Rejections.constrain(path, "b", "id <> 2");
        TestCluster.get().triggerCheckpoint(job).get();

        Await.until("the committer rejects the other", () -> total(job, "numRecordsRejected") == 2);
        assertThat(Rejections.values(path, "id")).containsExactly(1, 2);
    }

    private static long total(JobID job, String name) {
        return metric(job, name).stream().mapToLong(n -> n).sum();
    }

    @Test
    void sinksOfOneJobDivideTheDefaultBuffer() throws Exception {
        StreamExecutionEnvironment env = TestCluster.environment(CHECKPOINTS);
        DataStream<RowData> rows = calls(oneRowThenIdle(env, 1));
        DeltaSink sink = sink().build();
        rows.sinkTo(sink);
        rows.sinkTo(sink);
        rows.sinkTo(sink().bufferSize(MemorySize.ofMebiBytes(77)).build());
        JobID job = env.executeAsync().getJobID();
        CommonTestUtils.waitForAllTaskRunning(TestCluster.get(), job, false);

        long third = WriterResources.defaultBudget(16 * 3);
        assertThat(third).isLessThan(WriterResources.defaultBudget(16));
        assertThat(metric(job, "bufferLimitBytes"))
                .containsExactlyInAnyOrder(third, third, third, third, 77L << 20, 77L << 20);
    }

    @Test
    void overwriteConflictsWithRowsThatCameAfterItsSourceWasBuilt() throws Exception {
        insert(sink(), calls(1));
        DeltaSource latest = DeltaSource.builder(store.path(path)).bounded().build();
        insert(sink(), calls(2));

        assertThatThrownBy(() -> overwriteFrom(latest))
                .hasStackTraceContaining("conflicting write: version 2");
        assertThat(ids()).containsExactly(1, 2);

        overwriteFrom(DeltaSource.builder(store.path(path)).version(1).build());
        assertThat(ids()).containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " WHERE city = 'city1'"})
    void insertOverwriteConflictsWithRowsThatCameAfterItsQueryWasPlanned(String filter)
            throws Exception {
        insert(sink().partitionBy("city"), calls(1));
        StreamExecutionEnvironment env =
                TestCluster.environment(Map.of("execution.runtime-mode", "batch"));
        StreamTableEnvironment sql = StreamTableEnvironment.create(env);
        sql.executeSql(
                "CREATE TABLE t (id INT, city STRING) PARTITIONED BY (city) WITH ('connector' = 'deltaj', 'path' = '%s')"
                        .formatted(store.path(path)));
        sql.createStatementSet()
                .addInsertSql("INSERT OVERWRITE t SELECT * FROM t" + filter)
                .attachAsDataStream();
        insert(sink(), calls(4));

        assertThatThrownBy(env::execute).hasStackTraceContaining("conflicting write: version 2");
        assertThat(ids()).containsExactly(1, 4);
    }

    @Test
    void logStoreThatOnlyTheJobKnowsIsNotPassedOver() {
        String key = "delta.logStore.faulty.impl";
        Map<String, String> settings = new HashMap<>(CHECKPOINTS);
        settings.put(key, "com.example.Store");
        assertRefused(settings, sink(), "as an option of the sink");

        StreamExecutionEnvironment env = TestCluster.environment(settings);
        calls(oneRowThenIdle(env, 1)).sinkTo(sink().option(key, "com.example.Store").build());
        assertThat(env.getStreamGraph().getStreamNodes())
                .anyMatch(node -> node.getOperatorName().contains("Committer"));
    }

    @Test
    void jobsThatWouldRepeatRowsOrNeverCommitAreRefused() {
        assertRefused(Map.of(), sink(), "execution.checkpointing.interval");
        assertRefused(CHECKPOINTS, sink().overwrite(), "unbounded");
        assertRefused(CHECKPOINTS, sink().replaceTable(), "unbounded");
        assertRefused(
                Map.of(
                        "execution.checkpointing.interval",
                        "1 s",
                        "execution.checkpointing.mode",
                        "AT_LEAST_ONCE"),
                sink(),
                "EXACTLY_ONCE");
        assertRefused(
                Map.of(
                        "execution.checkpointing.interval",
                        "1 s",
                        "execution.checkpointing.checkpoints-after-tasks-finish",
                        "false"),
                sink(),
                "final checkpoint");
    }

    @Test
    void graphHasUidsParallelismAndLineageAndWritesNothing() {
        StreamExecutionEnvironment env =
                TestCluster.environment(Map.of("pipeline.auto-generate-uids", "false"));
        calls(env.fromSequence(0, 1).uid("ids"))
                .uid("rows")
                .sinkTo(
                        DeltaSink.builder(path.toString(), CALLS)
                                .option("sink.parallelism", "3")
                                .build())
                .uid("calls");

        StreamGraph graph = env.getStreamGraph();

        assertThat(
                        graph.getStreamNodes().stream()
                                .map(
                                        node ->
                                                node.getTransformationUID()
                                                        + " x"
                                                        + node.getParallelism()))
                .contains("calls x3", "calls: aggregator x1", "Sink Committer: calls x2");
        LineageDataset written = graph.getLineageGraph().sinks().get(0).datasets().get(0);
        assertThat(written.namespace() + ":" + written.name()).isEqualTo("file:" + path);
        assertThat(path).doesNotExist();
    }

    private void overwriteFrom(DeltaSource source) throws Exception {
        StreamExecutionEnvironment env = TestCluster.environment(Map.of());
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "calls")
                .sinkTo(sink().overwrite().build());
        env.execute();
    }

    private void assertRefused(Map<String, String> settings, DeltaSinkBuilder sink, String reason) {
        StreamExecutionEnvironment env = TestCluster.environment(settings);
        calls(oneRowThenIdle(env, 1)).sinkTo(sink.build());
        assertThatThrownBy(env::getStreamGraph).hasMessageContainingAll(path.toString(), reason);
    }

    /** One sink has a uid, and the other relies on Flink's generated ones. */
    private JobClient startTwoSinks(int parallelism, long id, String savepoint) throws Exception {
        Map<String, String> settings = new HashMap<>(SAVEPOINTS_ONLY);
        if (savepoint != null) {
            settings.put("execution.state-recovery.path", savepoint);
        }
        StreamExecutionEnvironment env =
                TestCluster.environment(settings)
                        .setParallelism(parallelism)
                        .disableOperatorChaining();
        DataStream<RowData> rows = calls(oneRowThenIdle(env, id));
        DeltaSink sink = sink().build();
        rows.sinkTo(sink).uid("calls");
        rows.sinkTo(sink);
        JobClient job = env.executeAsync();
        CommonTestUtils.waitForAllTaskRunning(TestCluster.get(), job.getJobID(), false);
        Await.until(
                "both writers have the row", () -> total(job.getJobID(), "numRecordsSend") == 2);
        return job;
    }

    private static List<Long> metric(JobID job, String name) {
        return TestCluster.metrics().findJobMetricGroups(job, name).stream()
                .filter(found -> found.f1.equals(name))
                .map(
                        found ->
                                found.f2 instanceof Counter counter
                                        ? counter.getCount()
                                        : ((Number) ((Gauge<?>) found.f2).getValue()).longValue())
                .toList();
    }

    private static StreamExecutionEnvironment restarting(Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(settings);
        all.put("restart-strategy.type", "fixed-delay");
        all.put("restart-strategy.fixed-delay.attempts", "3");
        all.put("restart-strategy.fixed-delay.delay", "1 ms");
        return TestCluster.environment(all);
    }

    private static List<Integer> upTo(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    /** Emits one row object, and one string buffer, again and again. */
    private static SingleOutputStreamOperator<RowData> calls(DataStream<Long> ids) {
        return ids.map(new ReusingMapper(), InternalTypeInfo.of(CALLS));
    }

    @SuppressWarnings("deprecation") // The shortest source that is unbounded and has no state.
    private static DataStream<Long> oneRowThenIdle(StreamExecutionEnvironment env, long id) {
        return env.addSource(new OneRowThenIdle(id));
    }

    private static final class ReusingMapper implements MapFunction<Long, RowData> {
        private static final long serialVersionUID = 1L;
        private final byte[] city = {'c', 0};
        private transient GenericRowData row;

        @Override
        public RowData map(Long id) {
            if (row == null) {
                row = GenericRowData.of(null, null);
            }
            city[1] = (byte) ('0' + id % 3);
            row.setField(0, id.intValue());
            row.setField(1, StringData.fromBytes(city));
            return row;
        }
    }

    @SuppressWarnings("deprecation")
    private static final class OneRowThenIdle
            implements org.apache.flink.streaming.api.functions.source.legacy.SourceFunction<Long> {
        private static final long serialVersionUID = 1L;
        private final Semaphore cancelled = new Semaphore(0);
        private final long id;

        OneRowThenIdle(long id) {
            this.id = id;
        }

        @Override
        public void run(SourceContext<Long> context) throws InterruptedException {
            synchronized (context.getCheckpointLock()) {
                context.collect(id);
            }
            cancelled.acquire();
        }

        @Override
        public void cancel() {
            cancelled.release();
        }
    }
}
