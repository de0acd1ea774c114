package io.deltaj.benchmark.many;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.Figures;
import io.deltaj.benchmark.Job;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.benchmark.connector.EventStream;
import io.deltaj.benchmark.connector.Events;
import io.deltaj.benchmark.remote.DelayingStore;

import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What a checkpoint of many keyed tables costs, by the number of tables that it changes. */
public final class ChangingTables {
    public static final String HEADER =
            """
            | Store | Tables | Changed | State, kB | Checkpoint, ms | Commits, ms | Live heap, MB | Threads |
            |---|--:|--:|--:|--:|--:|--:|--:|
            """;
    private static final int LOCAL_TABLES = 1000;
    private static final int REMOTE_TABLES = 100;
    private static final int DELAY_MILLIS = 30;
    private static final int KEYS_PER_TABLE = 1000;

    /** One key in this many changes in a table that changes. */
    private static final int KEY_STEP = 10;

    private ChangingTables() {}

    private record Sample(double stateBytes, double checkpointMillis, double commitMillis) {}

    /**
     * Says which keys each checkpoint writes. The first writes all.
     *
     * @param changed how many tables each checkpoint changes
     */
    private record Schedule(Spread spread, List<Integer> changed) implements Serializable {
        long keys() {
            return (long) spread.tables() * KEYS_PER_TABLE;
        }

        boolean writes(int commit, long key) {
            return spread.tableOf(key) < changed.get(commit)
                    && (commit == 0
                            || key / (2L * spread.tables()) % KEY_STEP == commit % KEY_STEP);
        }

        long lastRevision(long key) {
            int commit = changed.size() - 1;
            while (!writes(commit, key)) {
                commit--;
            }
            return commit;
        }
    }

    /** Its argument after the usual ones is {@code local} or {@code remote}. */
    public static void main(String[] args) {
        TrialArguments arguments = TrialArguments.parse(args);
        Path warehouse = arguments.folder().resolve("lake/tables");
        Cluster.runAndExit(
                cluster -> {
                    Files.createDirectories(warehouse);
                    if (args[args.length - 1].equals("local")) {
                        measure(
                                cluster,
                                arguments,
                                LOCAL_TABLES,
                                "Local disk",
                                DeltaTables.warehouse(warehouse),
                                warehouse);
                    } else {
                        Map<String, String> catalog =
                                new HashMap<>(
                                        new DelayingStore(arguments.folder(), DELAY_MILLIS)
                                                .settings());
                        catalog.put("warehouse", "s3://lake/tables");
                        measure(
                                cluster,
                                arguments,
                                REMOTE_TABLES,
                                "S3, " + DELAY_MILLIS + " ms a request",
                                catalog,
                                warehouse);
                    }
                });
    }

    private static void measure(
            Cluster cluster,
            TrialArguments arguments,
            int unscaled,
            String store,
            Map<String, String> catalog,
            Path warehouse)
            throws Exception {
        int tables = (int) arguments.scaled(unscaled);
        List<Integer> sizes = List.of(Math.max(1, tables / 100), Math.max(1, tables / 10), tables);
        // The load and a warm-up come first, and the input ends without a change.
        List<Integer> changed = new ArrayList<>(List.of(tables, tables));
        int unmeasured = changed.size();
        sizes.forEach(size -> changed.addAll(Collections.nCopies(arguments.rounds(), size)));
        changed.add(0);
        Schedule schedule = new Schedule(new Spread(tables, true), changed);
        EventStream numbers = EventStream.flat(schedule.keys() * changed.size(), changed.size());

        Job job =
                cluster.start(
                        Cluster.PARALLELISM,
                        env -> {
                            env.configure(
                                    Configuration.fromMap(
                                            Map.of(
                                                    "execution.checkpointing.dir",
                                                    arguments
                                                            .folder()
                                                            .resolve("checkpoints")
                                                            .toUri()
                                                            .toString())));
                            DataStream<RowData> rows = Spread.source(env, numbers);
                            DeltaTables.write(
                                    rows.flatMap(new Changes(schedule), rows.getType()),
                                    schedule.spread(),
                                    catalog);
                        });
        long commits = 0;
        List<Sample> samples = new ArrayList<>();
        for (int i = 0; i < changed.size() - 1; i++) {
            commits += changed.get(i);
            Sample sample = checkpoint(job, commits);
            if (i >= unmeasured) {
                samples.add(sample);
            }
            if (samples.size() == arguments.rounds()) {
                print(store, tables, changed.get(i), samples);
                samples.clear();
            }
        }
        job.finish();
        schedule.spread()
                .check(DeltaTables.reader(warehouse), schedule.keys(), schedule::lastRevision);
    }

    private static Sample checkpoint(Job job, long commits) throws Exception {
        boolean taken = job.checkpoint();
        double completed = job.seconds();
        if (!taken || !job.awaitCommits(commits)) {
            job.finish();
            throw new IllegalStateException("The job ended before its commit " + commits);
        }
        double committed = job.seconds();
        if (job.metric("numCommits") != commits) {
            throw new IllegalStateException(
                    "Made %s commits, not %s".formatted(job.metric("numCommits"), commits));
        }
        CompletedCheckpointStats checkpoint = job.lastCheckpoint();
        return new Sample(
                (double) checkpoint.getStateSize(),
                (double) checkpoint.getEndToEndDuration(),
                (committed - completed) * 1e3);
    }

    private static void print(String store, int tables, int changed, List<Sample> samples) {
        ManagementFactory.getMemoryMXBean().gc();
        System.out.printf(
                Locale.ROOT,
                "| %s | %,d | %,d | %,.1f | %,.0f | %,.0f | %.0f | %d |%n",
                store,
                tables,
                changed,
                Figures.median(samples, Sample::stateBytes) / 1e3,
                Figures.median(samples, Sample::checkpointMillis),
                Figures.median(samples, Sample::commitMillis),
                (double) ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6,
                ManagementFactory.getThreadMXBean().getThreadCount());
    }

    /**
     * The source counts through all keys once for each checkpoint. This picks those that change.
     */
    private static final class Changes implements FlatMapFunction<RowData, RowData> {
        private static final long serialVersionUID = 1L;

        private final Schedule schedule;
        private transient @Nullable Events events;

        Changes(Schedule schedule) {
            this.schedule = schedule;
        }

        @Override
        public void flatMap(RowData numbered, Collector<RowData> out) {
            if (events == null) {
                events = new Events();
            }
            int commit = (int) (numbered.getLong(0) / schedule.keys());
            long key = numbered.getLong(0) % schedule.keys();
            if (schedule.writes(commit, key)) {
                out.collect(events.flat(key, commit));
            }
        }
    }
}
