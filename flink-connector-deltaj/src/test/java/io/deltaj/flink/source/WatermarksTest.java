package io.deltaj.flink.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.AddFile;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;

/** Each row is its own event time, and windows are 10 long. */
class WatermarksTest {
    private static final List<String> SEEN = new CopyOnWriteArrayList<>();

    @TempDir Path folder;
    private final Set<String> slowFiles = ConcurrentHashMap.newKeySet();

    @AfterEach
    void cancel() throws Exception {
        TestCluster.cancelJobs();
        SEEN.clear();
    }

    private static final class Windows extends KeyedProcessFunction<Integer, RowData, String> {
        private static final long serialVersionUID = 1L;

        @Override
        public void processElement(RowData row, Context context, Collector<String> out) {
            long time = row.getLong(0);
            if (time <= context.timerService().currentWatermark()) {
                SEEN.add("late " + time);
            }
            context.timerService().registerEventTimeTimer(time / 10 * 10 + 9);
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<String> out) {
            SEEN.add("window " + (time - 9));
        }
    }

    /** Commits one file for each row. The first takes several watermark intervals to open. */
    private void commitFiles(Table table, long... times) {
        List<AddFile> files =
                LongStream.of(times)
                        .mapToObj(time -> table.write(Fixtures.rows(time, time + 1)).get(0))
                        .toList();
        slowFiles.add(files.get(0).path());
        table.commit("WRITE", files);
    }

    private void start(WatermarkStrategy<RowData> strategy, int parallelism) throws Exception {
        FaultyStorage store = new FaultyStorage();
        store.before(
                call -> {
                    if (slowFiles.removeIf(name -> call.is(FaultyStorage.Op.OPEN, name))) {
                        LockSupport.parkNanos(Duration.ofMillis(1200).toNanos());
                    }
                });
        StreamExecutionEnvironment env =
                TestCluster.environment(Map.of("pipeline.auto-watermark-interval", "50 ms"));
        DeltaSource source =
                DeltaSource.builder(store.path(folder)).pollInterval(Duration.ofMillis(20)).build();
        env.fromSource(
                        source,
                        strategy.withTimestampAssigner((row, none) -> row.getLong(0)),
                        "times")
                .setParallelism(parallelism)
                .keyBy(row -> 0)
                .process(new Windows())
                .setParallelism(1);
        env.executeAsync();
    }

    private static void awaitExactly(long... windows) {
        Await.until(
                "the last window fires",
                () -> SEEN.contains("window " + windows[windows.length - 1]));
        assertThat(SEEN)
                .isEqualTo(LongStream.of(windows).mapToObj(start -> "window " + start).toList());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void oneRowFilesOnAWindowBoundaryAreNotLateAndWindowsFireOnAnIdleTable(boolean idleTimeout)
            throws Exception {
        Table table = Fixtures.ids(folder);
        commitFiles(table, 9, 10, 20);
        WatermarkStrategy<RowData> strategy = WatermarkStrategy.forMonotonousTimestamps();
        start(idleTimeout ? strategy.withIdleness(Duration.ofMillis(400)) : strategy, 4);
        awaitExactly(0, 10);

        commitFiles(table, 29, 30, 40);
        awaitExactly(0, 10, 20, 30);

        table.append(Fixtures.rows(50, 51));
        awaitExactly(0, 10, 20, 30, 40);
    }

    @Test
    void readersThatAlignmentHoldsUpDoNotWaitForEachOtherForever() throws Exception {
        Table table = Fixtures.ids(folder);
        commitFiles(table, 1, 1000);
        start(
                WatermarkStrategy.<RowData>forMonotonousTimestamps()
                        .withWatermarkAlignment("all", Duration.ofMillis(5), Duration.ofMillis(20)),
                2);
        awaitExactly(0);

        for (long time = 2000; time <= 3000; time += 1000) {
            commitFiles(table, time, time + 500);
            String window = "window " + time;
            Await.until(window + " fires", () -> SEEN.contains(window));
        }
    }
}
