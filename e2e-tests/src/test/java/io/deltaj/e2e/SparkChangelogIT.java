package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.flink.source.DeltaSource;
import io.deltaj.log.DeltaLog;
import io.deltaj.testing.Await;
import io.deltaj.testing.RowText;
import io.deltaj.testing.TestCluster;

import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** Spark changes a table at random, while a job that is failed and rescaled mirrors it. */
class SparkChangelogIT {
    private static final Map<Long, String> MIRROR = new ConcurrentHashMap<>();
    private static final Queue<String> OUT_OF_ORDER = new ConcurrentLinkedQueue<>();
    private static final AtomicInteger ROWS_UNTIL_FAILURE = new AtomicInteger();
    private static final AtomicInteger FAILURES = new AtomicInteger();

    @TempDir Path folder;
    private long nextId = 300;

    @AfterEach
    void cancel() throws Exception {
        TestCluster.cancelJobs();
    }

    @ParameterizedTest(name = "seed {0}, change feed {1}, deletion vectors {2}")
    @CsvSource({"1, true, true", "2, false, true", "3, false, false"})
    void mirrorEqualsTheTable(long seed, boolean feed, boolean vectors) throws Exception {
        MIRROR.clear();
        OUT_OF_ORDER.clear();
        FAILURES.set(0);
        Random random = new Random(seed);
        Path table = folder.resolve("t");
        Spark.sql(
                """
                CREATE TABLE %s USING delta PARTITIONED BY (p)
                TBLPROPERTIES ('delta.enableChangeDataFeed' = '%s', 'delta.enableDeletionVectors' = '%s')
                AS SELECT id, 0L AS v, id %% 3 AS p FROM range(0, %d, 1, 2)
                """,
                Spark.name(table), feed, vectors, nextId);
        ROWS_UNTIL_FAILURE.set(100);
        JobClient job = start(table, 3, null);

        List<String> operations =
                new ArrayList<>(
                        List.of(
                                "INSERT",
                                "UPDATE",
                                "UPDATE",
                                "DELETE",
                                "DELETE",
                                "MERGE",
                                "MERGE",
                                "OPTIMIZE",
                                "RESTORE"));
        Collections.shuffle(operations, random);
        operations.add("MERGE");
        for (int step = 0; step < operations.size(); step++) {
            if (step % 3 == 1) {
                ROWS_UNTIL_FAILURE.set(1 + random.nextInt(20));
            }
            Spark.sql(statement(operations.get(step), table, random));
            if (step == 3 || step == 6) {
                job = start(table, step == 3 ? 2 : 4, stop(job));
            }
        }

        List<String> expected = Spark.rows("SELECT * FROM %s", Spark.name(table));
        Await.untilAsserted(
                () -> assertThat(MIRROR.values().stream().sorted().toList()).isEqualTo(expected));
        assertThat(OUT_OF_ORDER).isEmpty();
        assertThat(FAILURES).hasValueGreaterThan(1);
    }

    private String statement(String operation, Path table, Random random) {
        String name = Spark.name(table);
        String some = "id % 7 = " + random.nextInt(7);
        long from = nextId;
        nextId += 30;
        return switch (operation) {
            case "INSERT" ->
                    "INSERT INTO %s SELECT id, 0, id %% 3 FROM range(%d, %d)"
                            .formatted(name, from, nextId);
            case "UPDATE" ->
                    "UPDATE %s SET v = v + 1, p = (p + %d) %% 3 WHERE %s"
                            .formatted(name, random.nextInt(2), some);
            case "DELETE" ->
                    "DELETE FROM %s WHERE %s"
                            .formatted(name, random.nextInt(3) == 0 ? "p = 1" : some);
            case "MERGE" ->
                    """
                    MERGE INTO %s t USING (SELECT id, %dL AS v, id %% 2 AS p FROM range(0, %d, 5)) s ON t.id = s.id
                    WHEN MATCHED AND t.%s THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
                    """
                            .formatted(name, from, nextId, some);
            case "OPTIMIZE" -> "OPTIMIZE " + name;
            default ->
                    "RESTORE TABLE %s TO VERSION AS OF %d"
                            .formatted(
                                    name,
                                    random.nextLong(
                                            Math.max(
                                                    1,
                                                    DeltaLog.forTable(table.toString())
                                                            .update()
                                                            .getVersion())));
        };
    }

    private JobClient start(Path table, int parallelism, String savepoint) throws Exception {
        Map<String, String> settings =
                new HashMap<>(
                        Map.of(
                                "execution.checkpointing.interval", "300ms",
                                "restart-strategy.type", "fixed-delay",
                                "restart-strategy.fixed-delay.attempts", "20",
                                "restart-strategy.fixed-delay.delay", "10ms",
                                "parallelism.default", String.valueOf(parallelism)));
        if (savepoint != null) {
            settings.put("execution.state-recovery.path", savepoint);
        }
        var env = TestCluster.environment(settings);
        DeltaSource source =
                DeltaSource.builder(table.toString())
                        .option("scan.changes", "changelog")
                        .option("scan.parallel-snapshot", "true")
                        .option("scan.poll-interval", "50ms")
                        .build();
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "changes")
                .uid("changes")
                .keyBy(row -> row.getLong(0))
                .process(new Mirror())
                .uid("mirror")
                .sinkTo(new DiscardingSink<>());
        return env.executeAsync();
    }

    /** Stops at a savepoint, trying again if an injected failure gets in between. */
    private String stop(JobClient job) {
        String[] savepoint = new String[1];
        Await.until(
                "the job stops at a savepoint",
                () -> {
                    if (job.getJobStatus().get() == JobStatus.FAILED) {
                        job.getJobExecutionResult().get();
                    }
                    savepoint[0] =
                            job.stopWithSavepoint(
                                            false,
                                            folder.resolve("savepoints").toString(),
                                            SavepointFormatType.CANONICAL)
                                    .exceptionally(failed -> null)
                                    .get();
                    return savepoint[0] != null;
                });
        return savepoint[0];
    }

    /**
     * Keeps each key's row in checkpointed state, where a change must find exactly the row it
     * retracts. A timer shows the state again after a restore has taken it back.
     */
    private static final class Mirror extends KeyedProcessFunction<Long, RowData, Void> {
        private transient ValueState<String> current;

        @Override
        public void open(OpenContext context) {
            current = getRuntimeContext().getState(new ValueStateDescriptor<>("row", String.class));
        }

        @Override
        public void processElement(RowData change, Context context, Collector<Void> out)
                throws Exception {
            if (ROWS_UNTIL_FAILURE.decrementAndGet() == 0) {
                FAILURES.incrementAndGet();
                throw new IllegalStateException("Injected failure");
            }
            String row =
                    RowText.of(List.of(change.getLong(0), change.getLong(1), change.getLong(2)));
            boolean adds =
                    change.getRowKind() == RowKind.INSERT
                            || change.getRowKind() == RowKind.UPDATE_AFTER;
            if (!Objects.equals(current.value(), adds ? null : row)) {
                OUT_OF_ORDER.add(change.getRowKind() + " " + row + " met " + current.value());
            }
            current.update(adds ? row : null);
            context.timerService()
                    .registerProcessingTimeTimer(
                            nextTick(context.timerService().currentProcessingTime()));
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<Void> out)
                throws Exception {
            String row = current.value();
            MIRROR.compute(context.getCurrentKey(), (key, shown) -> row);
            context.timerService()
                    .registerProcessingTimeTimer(
                            nextTick(context.timerService().currentProcessingTime()));
        }

        private static long nextTick(long now) {
            return now - now % 200 + 200;
        }
    }
}
