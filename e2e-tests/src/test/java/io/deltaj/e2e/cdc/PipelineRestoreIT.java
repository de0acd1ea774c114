package io.deltaj.e2e.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.testing.Await;
import io.deltaj.testing.TestCluster;

import org.apache.flink.cdc.common.event.AddColumnEvent;
import org.apache.flink.cdc.common.event.CreateTableEvent;
import org.apache.flink.cdc.common.event.DropTableEvent;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.pipeline.SchemaChangeBehavior;
import org.apache.flink.cdc.common.route.RouteRule;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.types.DataTypes;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.SerializableSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Failures, restores and rescales around schema changes, with Spark as the judge. */
class PipelineRestoreIT {
    private static final int EVENTS = 240;
    private static final AtomicBoolean FAIL_IN_REGISTRY = new AtomicBoolean();
    private static final AtomicBoolean FAIL_ON_THE_WAY = new AtomicBoolean();
    private static final AtomicBoolean CHANGING = new AtomicBoolean();

    @TempDir Path folder;

    @AfterEach
    void openTheSource() {
        ReplayedLogs.LIMIT.set(Integer.MAX_VALUE);
    }

    private static List<RandomTable> tables(long seed, boolean distributed) {
        // The distributed schema operator only ever adds and widens columns.
        return IntStream.range(0, 4)
                .mapToObj(i -> new RandomTable("shop.t" + i, seed * 10 + i, EVENTS, !distributed))
                .toList();
    }

    @ParameterizedTest(name = "distributed: {0}")
    @ValueSource(booleans = {false, true})
    void randomChangesSurviveFailuresInsideSchemaChangesAndARescale(boolean distributed)
            throws Exception {
        for (int attempt = 1; ; attempt++) {
            try {
                mirrorRandomChanges(distributed);
                return;
            } catch (Exception | AssertionError failure) {
                // Flink CDC's registry can crash the job by storing its schemas while it changes
                // them.
                if (attempt == 4
                        || !ExceptionUtils.stringifyException(failure)
                                .contains("SchemaManager$Serializer.serializeSchemaMap")) {
                    throw failure;
                }
                TestCluster.cancelJobs();
                FAIL_IN_REGISTRY.set(false);
                FAIL_ON_THE_WAY.set(false);
                folder = folder.resolve("again");
            }
        }
    }

    private void mirrorRandomChanges(boolean distributed) throws Exception {
        long seed = Long.getLong("deltaj.seed", 1);
        PipelinePlan plan = new PipelinePlan(folder.resolve("lake"));
        plan.distributed = distributed;
        plan.behavior = distributed ? SchemaChangeBehavior.LENIENT : SchemaChangeBehavior.EVOLVE;
        plan.aroundApplier =
                applier -> new BeforeChange(applier, change -> failOnce(FAIL_IN_REGISTRY, change));
        plan.afterSchemaOperator =
                events -> events.map(event -> failOnce(FAIL_ON_THE_WAY, event), events.getType());
        SerializableSupplier<List<List<Event>>> script =
                () -> tables(seed, distributed).stream().map(table -> table.log.events).toList();

        ReplayedLogs.LIMIT.set(0);
        Map<String, String> settings =
                new HashMap<>(
                        Map.of(
                                "execution.checkpointing.interval",
                                "100ms",
                                "restart-strategy.type",
                                distributed ? "none" : "fixed-delay"));
        JobClient running = start(plan, script, 2, settings);
        int sent = 50;
        sendAndCheckpoint(running, sent);
        for (AtomicBoolean failure : List.of(FAIL_IN_REGISTRY, FAIL_ON_THE_WAY)) {
            failure.set(true);
            sent += 50;
            // The distributed registry does not recover from a failure inside a change.
            if (distributed) {
                ReplayedLogs.LIMIT.set(sent);
                assertThatThrownBy(running.getJobExecutionResult()::get)
                        .hasStackTraceContaining("A failure in the middle");
                settings.put(
                        "execution.state-recovery.path", TestCluster.latestCheckpoint(running));
                running = start(plan, script, 2, settings);
            }
            sendAndCheckpoint(running, sent);
        }
        JobClient job = running;
        assertThat(List.of(FAIL_IN_REGISTRY.get(), FAIL_ON_THE_WAY.get()))
                .as("failures yet to come")
                .containsOnly(false);
        ReplayedLogs.LIMIT.set(200);
        Await.until("more is sent", () -> hasSent(job, 175));
        String checkpoint = cancel(job);
        ReplayedLogs.LIMIT.set(Integer.MAX_VALUE);
        start(
                        plan,
                        script,
                        3,
                        Map.of(
                                "execution.checkpointing.interval",
                                "100ms",
                                "execution.state-recovery.path",
                                checkpoint,
                                "restart-strategy.type",
                                "none"))
                .getJobExecutionResult()
                .get();

        for (RandomTable table : tables(seed, distributed)) {
            String name =
                    Spark.name(folder.resolve("lake/shop.db").resolve(table.log.id.getTableName()));
            assertThat(Spark.sql("SHOW COLUMNS IN %s", name))
                    .extracting(row -> row.get(0))
                    .containsExactlyInAnyOrderElementsOf(table.columns());
            assertThat(Spark.rows("SELECT %s FROM %s", String.join(", ", table.columns()), name))
                    .as(name)
                    .isNotEmpty()
                    .isEqualTo(Spark.lines(table.rows()));
        }
    }

    /** Flink CDC's registry is not in such a checkpoint, and would keep the new column empty. */
    @Test
    void aCheckpointThatBeginsInsideASchemaChangeIsNeverRestored() throws Exception {
        PipelinePlan plan = new PipelinePlan(folder.resolve("lake"));
        plan.aroundApplier =
                applier ->
                        new BeforeChange(
                                applier,
                                change -> {
                                    if (change instanceof AddColumnEvent) {
                                        int begun = ReplayedLogs.CHECKPOINTS_BEGUN.get();
                                        CHANGING.set(true);
                                        Await.until(
                                                "a checkpoint begins",
                                                () -> ReplayedLogs.CHECKPOINTS_BEGUN.get() > begun);
                                    }
                                });
        SerializableSupplier<List<List<Event>>> script =
                () ->
                        List.of(
                                new TableLog("shop.t")
                                        .insert(1)
                                        .add(TableLog.text("note"))
                                        .insert(2, "new")
                                        .events);
        ReplayedLogs.LIMIT.set(0);
        JobClient job =
                start(
                        plan,
                        script,
                        1,
                        Map.of(
                                "execution.checkpointing.interval",
                                "100d",
                                "execution.checkpointing.min-pause",
                                "0s",
                                "restart-strategy.type",
                                "none"));
        sendAndCheckpoint(job, 2);
        ReplayedLogs.LIMIT.set(3);
        Await.until("the column is being added", CHANGING::get);

        assertThatThrownBy(() -> TestCluster.get().triggerCheckpoint(job.getJobID()).get())
                .hasStackTraceContaining("columns changed during this checkpoint");

        TestCluster.get().triggerCheckpoint(job.getJobID()).get();
        String checkpoint = cancel(job);
        ReplayedLogs.LIMIT.set(Integer.MAX_VALUE);
        start(
                        plan,
                        script,
                        2,
                        Map.of(
                                "execution.checkpointing.interval",
                                "100ms",
                                "execution.state-recovery.path",
                                checkpoint))
                .getJobExecutionResult()
                .get();
        assertThat(
                        Spark.sql(
                                "SELECT * FROM %s ORDER BY id",
                                Spark.name(folder.resolve("lake/shop.db/t"))))
                .map(String::valueOf)
                .containsExactly("[1, null]", "[2, new]");
    }

    /** Flink would restart only the tasks, and the registry would swallow the replayed rename. */
    @Test
    void aTasksFailureAfterARenameReplaysIt() throws Exception {
        JobClient job = startFailingAfterARename("0s");
        sendAndCheckpoint(job, 2);

        ReplayedLogs.LIMIT.set(Integer.MAX_VALUE);
        job.getJobExecutionResult().get();

        assertThat(FAIL_ON_THE_WAY).isFalse();
        assertThat(
                        Spark.sql(
                                "SELECT * FROM %s ORDER BY id",
                                Spark.name(folder.resolve("lake/shop.db/t"))))
                .containsExactly(List.of(1, "x"), List.of(2, "y"), List.of(3, "z"));
    }

    @Test
    void thatFailureEndsAJobWithoutACheckpoint() throws Exception {
        JobClient job = startFailingAfterARename("100d");

        ReplayedLogs.LIMIT.set(Integer.MAX_VALUE);

        assertThatThrownBy(job.getJobExecutionResult()::get)
                .rootCause()
                .hasMessageContaining("before its first checkpoint");
    }

    private JobClient startFailingAfterARename(String checkpointPause) throws Exception {
        PipelinePlan plan = new PipelinePlan(folder.resolve("lake"));
        plan.afterSchemaOperator =
                events -> events.map(event -> failOnce(FAIL_ON_THE_WAY, event), events.getType());
        FAIL_ON_THE_WAY.set(true);
        ReplayedLogs.LIMIT.set(0);
        return start(
                plan,
                () ->
                        List.of(
                                new TableLog("shop.t", TableLog.text("a"))
                                        .insert(1, "x")
                                        .insert(2, "y")
                                        .rename(Map.of("a", "b"))
                                        .insert(3, "z")
                                        .events),
                1,
                Map.of(
                        "execution.checkpointing.interval",
                        "100d",
                        "execution.checkpointing.min-pause",
                        checkpointPause));
    }

    @Test
    void aRenamedKeyAndADropAreStillKnownAfterARestore() throws Exception {
        PipelinePlan plan = new PipelinePlan(folder.resolve("lake"));
        plan.sink.put("sink.on-bad-row", "reject");
        SerializableSupplier<List<List<Event>>> script =
                () -> {
                    TableLog gone = new TableLog("shop.gone", TableLog.text("a")).insert(1, "x");
                    gone.change(new DropTableEvent(gone.id))
                            .events
                            .addAll(
                                    new TableLog("shop.gone", TableLog.text("b"))
                                            .insert(2, "y")
                                            .events);
                    return List.of(
                            new TableLog("shop.t", TableLog.text("note"))
                                    .insert(1, "old")
                                    .rename(Map.of("id", "code"))
                                    .update(new Object[] {1, "old"}, 2, "moved")
                                    .events,
                            gone.events);
                };
        ReplayedLogs.LIMIT.set(0);
        JobClient job = start(plan, script, 1, Map.of("execution.checkpointing.interval", "100ms"));
        sendAndCheckpoint(job, 3);
        String checkpoint = cancel(job);

        ReplayedLogs.LIMIT.set(Integer.MAX_VALUE);
        start(
                        plan,
                        script,
                        2,
                        Map.of(
                                "execution.checkpointing.interval",
                                "100ms",
                                "execution.state-recovery.path",
                                checkpoint))
                .getJobExecutionResult()
                .get();

        assertThat(
                        Spark.sql(
                                "SELECT code, note FROM %s",
                                Spark.name(folder.resolve("lake/shop.db/t"))))
                .containsExactly(List.of(2, "moved"));
        assertThat(folder.resolve("lake/shop.db/gone")).doesNotExist();
        try (Stream<Path> tables = Files.walk(folder.resolve("lake"), 2)) {
            Path rejected =
                    tables.filter(path -> path.toString().contains("reject"))
                            .findAny()
                            .orElseThrow();
            assertThat(Spark.sql("SELECT * FROM %s", Spark.name(rejected)))
                    .singleElement()
                    .asString()
                    .contains("dropped and created again");
        }
    }

    /** The first subtask would go on sending INT, which read as BIGINT is another number. */
    @Test
    void aRouteThatWidensATypeUnderAnotherSubtaskRestartsTheJob() throws Exception {
        PipelinePlan plan = new PipelinePlan(folder.resolve("lake"));
        plan.routes.add(new RouteRule("shop.part\\.*", "shop.whole"));
        ReplayedLogs.LIMIT.set(0);
        JobClient job =
                start(
                        plan,
                        () -> {
                            TableLog narrow =
                                    new TableLog(
                                            "shop.part1",
                                            Column.physicalColumn("n", DataTypes.INT()));
                            TableLog late = new TableLog("shop.other").insert(1);
                            late.events.addAll(
                                    new TableLog(
                                                    "shop.part2",
                                                    Column.physicalColumn("n", DataTypes.BIGINT()))
                                            .insert(4, -4L)
                                            .events);
                            return List.of(
                                    narrow.insert(1, -1).insert(2, -2).insert(3, -3).events,
                                    late.events);
                        },
                        2,
                        Map.of("execution.checkpointing.interval", "100ms"));
        sendAndCheckpoint(job, 2);
        sendAndCheckpoint(job, 3);

        ReplayedLogs.LIMIT.set(Integer.MAX_VALUE);
        job.getJobExecutionResult().get();

        assertThat(
                        Spark.sql(
                                "SELECT n FROM %s ORDER BY id",
                                Spark.name(folder.resolve("lake/shop.db/whole"))))
                .map(String::valueOf)
                .containsExactly("[-1]", "[-2]", "[-3]", "[-4]");
    }

    private static Event failOnce(AtomicBoolean armed, Event event) {
        if (event instanceof SchemaChangeEvent
                && !(event instanceof CreateTableEvent)
                && armed.getAndSet(false)) {
            throw new IllegalStateException("A failure in the middle of " + event);
        }
        return event;
    }

    private JobClient start(
            PipelinePlan plan,
            SerializableSupplier<List<List<Event>>> script,
            int parallelism,
            Map<String, String> more)
            throws Exception {
        Map<String, String> settings = new HashMap<>(TestCluster.retainingCheckpoints(folder));
        settings.putAll(
                Map.of(
                        "restart-strategy.type",
                        "fixed-delay",
                        "restart-strategy.fixed-delay.attempts",
                        "10",
                        "restart-strategy.fixed-delay.delay",
                        "50ms",
                        "execution.buffer-timeout.interval",
                        "5ms"));
        settings.putAll(more);
        StreamExecutionEnvironment env =
                TestCluster.environment(settings).setParallelism(parallelism);
        plan.addTo(ReplayedLogs.in(env, script));
        return env.executeAsync();
    }

    private static boolean hasSent(JobClient job, int events) throws Exception {
        if (job.getJobStatus().get().isGloballyTerminalState()) {
            job.getJobExecutionResult().get();
        }
        return !ReplayedLogs.SENT.isEmpty()
                && Collections.min(ReplayedLogs.SENT.values()) >= events;
    }

    private static void sendAndCheckpoint(JobClient job, int events) {
        ReplayedLogs.LIMIT.set(events);
        Await.until(
                "a checkpoint holds " + events + " events of each table",
                () ->
                        hasSent(job, events)
                                && TestCluster.get()
                                        .triggerCheckpoint(job.getJobID())
                                        .handle((path, declined) -> path != null)
                                        .get());
    }

    private static String cancel(JobClient job) throws Exception {
        TestCluster.cancelJobs();
        return TestCluster.latestCheckpoint(job);
    }
}
