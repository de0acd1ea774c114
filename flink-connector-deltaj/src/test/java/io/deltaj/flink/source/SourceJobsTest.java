package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.append;
import static io.deltaj.flink.source.Fixtures.id;
import static io.deltaj.flink.source.Fixtures.rows;
import static io.deltaj.flink.source.Fixtures.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** What only Flink's own coordinator, scheduler and network can show. */
@Timeout(90)
class SourceJobsTest {
    private static final Map<Long, Long> MATERIALIZED = new ConcurrentHashMap<>();
    private static final List<String> OUT_OF_ORDER = new CopyOnWriteArrayList<>();
    private static final AtomicInteger ROWS_UNTIL_FAILURE = new AtomicInteger();

    @TempDir Path folder;

    @AfterEach
    void cancel() throws Exception {
        TestCluster.cancelJobs();
        MATERIALIZED.clear();
        OUT_OF_ORDER.clear();
    }

    private static Map<String, String> restarting() {
        return new HashMap<>(
                Map.of(
                        "execution.checkpointing.interval", "50 ms",
                        "restart-strategy.type", "fixed-delay",
                        "restart-strategy.fixed-delay.attempts", "1000",
                        "restart-strategy.fixed-delay.delay", "10 ms"));
    }

    private static DataStream<RowData> stream(
            StreamExecutionEnvironment env, DeltaSourceBuilder builder) {
        DeltaSource source = builder.pollInterval(Duration.ofMillis(20)).build();
        return env.fromSource(source, WatermarkStrategy.noWatermarks(), "table").uid("table");
    }

    /** Checks each change against the key's state, and fails when it is told to. */
    private static final class Materializer extends RichMapFunction<RowData, Long> {
        private static final long serialVersionUID = 1L;
        private transient ValueState<Long> amount;

        @Override
        public void open(OpenContext context) {
            amount = getRuntimeContext().getState(new ValueStateDescriptor<>("amount", Long.class));
        }

        @Override
        public Long map(RowData row) throws IOException {
            if (ROWS_UNTIL_FAILURE.decrementAndGet() == 0) {
                throw new IOException("A planned failure");
            }
            boolean retracts =
                    row.getRowKind() == RowKind.DELETE || row.getRowKind() == RowKind.UPDATE_BEFORE;
            Long value = row.getLong(1);
            if (!Objects.equals(amount.value(), retracts ? value : null)) {
                OUT_OF_ORDER.add(
                        row.getRowKind() + " of " + row.getLong(0) + " after " + amount.value());
            }
            amount.update(retracts ? null : value);
            MATERIALIZED.compute(row.getLong(0), (id, old) -> retracts ? null : value);
            return value;
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aChangelogConvergesOnTheTableThroughFailuresAndRescaling(int seed) throws Exception {
        Random random = new Random(seed * 7919L);
        RandomHistory history = new RandomHistory(folder.resolve("t"), random);
        IntStream.range(0, 6).forEach(i -> history.insert());
        Map<String, String> settings = restarting();
        for (int parallelism : new int[] {3, 1, 4}) {
            ROWS_UNTIL_FAILURE.set(1 + random.nextInt(20));
            StreamExecutionEnvironment env =
                    TestCluster.environment(settings).setParallelism(parallelism);
            stream(
                            env,
                            source(history.table())
                                    .changes(ChangeMode.CHANGELOG)
                                    .parallelSnapshot(seed == 1)
                                    .option(DeltaOptions.SCAN_MAX_FILES_PER_POLL, 3))
                    .keyBy(row -> row.getLong(0))
                    .map(new Materializer())
                    .uid("materializer");
            JobClient job = env.executeAsync();
            for (int changes = 0; changes < 6 || ROWS_UNTIL_FAILURE.get() > 0; changes++) {
                history.change();
                if (changes >= 6) {
                    Await.until(
                            "the job fails or catches up",
                            () ->
                                    ROWS_UNTIL_FAILURE.get() <= 0
                                            || MATERIALIZED.equals(history.model()));
                }
            }
            Await.untilAsserted(() -> assertThat(MATERIALIZED).isEqualTo(history.model()));
            history.change();
            String savepoints = folder.resolve("savepoints").toUri().toString();
            Await.until(
                    "the job runs, and stops",
                    () ->
                            job.stopWithSavepoint(false, savepoints, SavepointFormatType.CANONICAL)
                                    .thenAccept(
                                            path ->
                                                    settings.put(
                                                            "execution.state-recovery.path", path))
                                    .handle((done, restarting) -> restarting == null)
                                    .get());
        }
        assertThat(OUT_OF_ORDER).isEmpty();
    }

    @Test
    void aStopIsNotRetriedAndComesAfterTheSinkHasCommittedAllBeforeIt() throws Exception {
        Table table = Fixtures.ids(folder.resolve("from"));
        append(table, rows(0, 5));
        StreamExecutionEnvironment env = TestCluster.environment(restarting());
        stream(env, source(table).consumerId("copy"))
                .sinkTo(
                        DeltaSink.builder(folder.resolve("to").toString(), table.rowType())
                                .build());
        append(table, rows(5, 10));
        table.delete(row -> id(row) == 0);
        append(table, rows(10, 15));

        DeltaOffset offset = Fixtures.offsetIn(catchThrowable(env::execute));

        assertThat(offset.getVersion()).isEqualTo(3);
        assertThat(TestTables.open(folder.resolve("to")).rows())
                .containsExactlyInAnyOrderElementsOf(rows(0, 10));
        assertThat(new ConsumerStore(table.log().storage(), table.log().root()).list())
                .map(consumer -> consumer.offset().toJson())
                .containsExactly(offset.toJson());
    }

    @Test
    void twoReadsOfOneJobCannotShareAConsumerId() {
        Table table = Fixtures.ids(folder.resolve("default.db/t"));
        append(table, rows(0, 2));
        Sql sql = Sql.streaming(folder);
        String read =
                "SELECT id FROM t /*+ OPTIONS('scan.consumer-id' = '%s', 'scan.end-version' = '1') */ WHERE id = %s";
        String both = read + " UNION ALL " + read;

        assertThat(sql.error(both, "same", 0, "same", 1))
                .contains("reads it twice with 'scan.consumer-id' = 'same'");
        assertThat(sql.rows(both, "same", 0, "other", 1)).containsExactly("0", "1");
    }

    @Test
    void aFailureOfTheStoreRestartsTheEnumeratorWhoseGaugesGoOn() throws Exception {
        Table table = Fixtures.ids(folder);
        FaultyStorage store = new FaultyStorage();
        StreamExecutionEnvironment env = TestCluster.environment(restarting());
        try (var ids =
                stream(env, DeltaSource.builder(store.path(folder)))
                        .map(row -> row.getLong(0))
                        .collectAsync()) {
            JobClient job = env.executeAsync();
            append(table, rows(1, 2));
            assertThat(ids.next()).isEqualTo(1);
            store.before(FaultyStorage.failOnce(FaultyStorage.Op.READ, "2.json"));
            append(table, rows(2, 3));
            assertThat(ids.next()).isEqualTo(2);

            Await.untilAsserted(
                    () ->
                            assertThat(
                                            TestCluster.metrics()
                                                    .findMetric(job.getJobID(), "currentVersion"))
                                    .map(gauge -> (Object) ((Gauge<?>) gauge).getValue())
                                    .hasValue(2L));
        }
    }

    /** Hangs in the first attempt that meets the row 1. Others report their rows at their end. */
    private static final class FirstAttemptHangs extends RichMapFunction<RowData, Long> {
        private static final long serialVersionUID = 1L;
        private static final List<Long> FINISHED = new CopyOnWriteArrayList<>();
        private final ArrayList<Long> ids = new ArrayList<>();

        @Override
        public Long map(RowData row) throws InterruptedException {
            ids.add(row.getLong(0));
            if (row.getLong(0) == 1 && getRuntimeContext().getTaskInfo().getAttemptNumber() == 0) {
                ids.clear();
                new CountDownLatch(1).await();
            }
            return row.getLong(0);
        }

        @Override
        public void close() {
            FINISHED.addAll(ids);
        }
    }

    /** Speculation is a setting of the cluster, so this test needs its own. */
    @Test
    void aSpeculativeAttemptReadsWhatTheSlowOneWasGiven() throws Exception {
        Table table = Fixtures.ids(folder);
        LongStream.range(0, 4).forEach(i -> append(table, rows(3 * i, 3 * i + 3)));
        Configuration settings =
                Configuration.fromMap(
                        Map.of(
                                "rest.bind-address", "127.0.0.1",
                                "rest.bind-port", "0",
                                "execution.batch.speculative.enabled", "true",
                                "execution.batch.speculative.block-slow-node-duration", "0 ms",
                                "slow-task-detector.check-interval", "50 ms",
                                "slow-task-detector.execution-time.baseline-ratio", "0.5",
                                "slow-task-detector.execution-time.baseline-lower-bound", "0 ms"));
        StreamExecutionEnvironment env = TestCluster.batch();
        stream(env, source(table).bounded())
                .map(new FirstAttemptHangs())
                .sinkTo(new DiscardingSink<>());
        env.getTransformations()
                .forEach(
                        last ->
                                last.getTransitivePredecessors()
                                        .forEach(step -> step.setParallelism(2)));
        try (MiniCluster cluster =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(settings)
                                .setCommonBindAddress("127.0.0.1")
                                .setNumSlotsPerTaskManager(3)
                                .build())) {
            cluster.start();
            cluster.executeJobBlocking(env.getStreamGraph().getJobGraph());
        }
        assertThat(FirstAttemptHangs.FINISHED)
                .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 12).boxed().toList());
    }

    @Test
    void aJoinLeavesThePartitionsUnreadThatItsOtherSideLacks() {
        Table calls =
                TestTables.create(
                        folder.resolve("calls"),
                        "id BIGINT, city STRING, district INT",
                        "district",
                        "city");
        calls.append(
                Row.of(1L, "Oslo", 1),
                Row.of(2L, "Rome", 1),
                Row.of(3L, "Oslo", 2),
                Row.of(4L, null, null));
        Table wanted =
                TestTables.create(folder.resolve("wanted"), "city STRING, district INT, flag INT");
        wanted.append(Row.of("Oslo", 1, 1), Row.of("Rome", 1, 0));
        FaultyStorage store = new FaultyStorage();

        List<String> ids =
                Sql.batch(folder)
                        .rows(
                                "SELECT id FROM delta.`%s` c JOIN delta.`%s` w ON c.city = w.city"
                                        + " AND c.district = w.district WHERE flag = 1",
                                store.path(folder.resolve("calls")), wanted.path());

        assertThat(ids).containsExactly("1");
        assertThat(store.takeCalls())
                .filteredOn(call -> call.is(FaultyStorage.Op.OPEN, "district="))
                .singleElement()
                .matches(call -> call.path().contains("district=1/city=Oslo"));
    }
}
