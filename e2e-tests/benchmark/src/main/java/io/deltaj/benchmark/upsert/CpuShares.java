package io.deltaj.benchmark.upsert;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.Engine;
import io.deltaj.benchmark.Job;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.benchmark.connector.EventStream;
import io.deltaj.benchmark.connector.Events;
import io.deltaj.benchmark.cpu.SinkCpu;
import io.deltaj.benchmark.cpu.ThreadTimes;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * How a sink's CPU time is spread over its threads, which tells how far it scales on a machine that
 * has too few cores to try.
 */
public final class CpuShares {
    public static final String HEADER =
            """
            | System | Parallelism | Sink's CPU, s | Busiest thread | Committer | Committer, whole job | Committer limits at |
            |---|--:|--:|--:|--:|--:|--:|
            """;

    private static final int[] PARALLELISMS = {2, 4, 8};
    private static final int PEER_PARALLELISM = 4;
    private static final long KEYS = 2_000_000;
    private static final long UPSERTS = 1_000_000;
    private static final int CHECKPOINTS = 20;
    private static final int STARTING_CHECKPOINTS = 2;

    private record Result(SinkCpu steady, SinkCpu whole) {}

    private CpuShares() {}

    public static void main(String[] args) {
        TrialArguments arguments = TrialArguments.parse(args);
        int[] parallelisms =
                arguments.engine() == Engine.DELTAJ ? PARALLELISMS : new int[] {PEER_PARALLELISM};
        Cluster.runAndExit(
                parallelisms[parallelisms.length - 1],
                cluster -> {
                    // All the checkpoints with a fifth of the rows, since the committer's code runs
                    // once for each.
                    measure(cluster, arguments, parallelisms[0], 5);
                    for (int parallelism : parallelisms) {
                        print(
                                arguments.engine(),
                                parallelism,
                                measure(cluster, arguments, parallelism, 1));
                    }
                });
    }

    private static Result measure(
            Cluster cluster, TrialArguments arguments, int parallelism, int divisor)
            throws Exception {
        KeyedTable table =
                new KeyedTable(
                        cluster,
                        arguments,
                        Events.FLAT_COLUMNS,
                        arguments.scaled(KEYS / divisor),
                        parallelism);
        table.reset(true);
        EventStream upserts =
                EventStream.upserts(
                        arguments.scaled(UPSERTS / divisor), table.keys, table.keys, CHECKPOINTS);
        ThreadTimes start = ThreadTimes.now();
        Job job = table.upsert("streaming", upserts);
        List<ThreadTimes> checkpoints = new ArrayList<>();
        while (job.checkpoint()) {
            checkpoints.add(ThreadTimes.now());
        }
        job.finish();
        ThreadTimes end = ThreadTimes.now();
        table.check(table.checksumOf(upserts.outcome().open()));
        return new Result(
                SinkCpu.between(
                        checkpoints.get(STARTING_CHECKPOINTS - 1),
                        checkpoints.get(checkpoints.size() - 1)),
                SinkCpu.between(start, end));
    }

    private static void print(Engine engine, int parallelism, Result result) {
        SinkCpu cpu = result.steady();
        System.err.printf("Threads at parallelism %s:%n%s", parallelism, cpu.describe());
        System.out.printf(
                Locale.ROOT,
                "| %s | %d | %.2f | %.1f%% | %.1f%% | %.1f%% | %.1f writers |%n",
                engine.title,
                parallelism,
                cpu.total(),
                100 * cpu.busiest() / cpu.total(),
                100 * cpu.committer() / cpu.total(),
                100 * result.whole().committer() / result.whole().total(),
                cpu.writers() / cpu.committer());
    }
}
