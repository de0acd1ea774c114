package io.deltaj.benchmark.upsert;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.Figures;
import io.deltaj.benchmark.Job;
import io.deltaj.benchmark.Run;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.benchmark.connector.ChecksumSink;
import io.deltaj.benchmark.connector.EventStream;
import io.deltaj.benchmark.connector.Events;

import org.apache.flink.table.data.GenericRowData;

import java.util.ArrayList;
import java.util.List;

/**
 * Fills a keyed table of two columns through the upsert sink. A second job, which knows nothing of
 * the table's keys, then changes recent ones. Last, the rows are counted and checked.
 */
public final class ManyKeys {
    private static final int CHECKPOINTS = 20;
    private static final long UPSERTS_PER_CHECKPOINT = 20_000;
    private static final long RECENT_KEYS = 200_000;

    private record Result(double load, double start, double checkpoint, double count) {}

    private ManyKeys() {}

    public static void main(String[] args) {
        TrialArguments arguments = TrialArguments.parse(args);
        long[] keys = arguments.sizes(5_000_000);
        Cluster.runAndExit(
                cluster -> {
                    measure(cluster, arguments, keys[0] / 5);
                    Result small = measure(cluster, arguments, keys[0]);
                    Result large = measure(cluster, arguments, keys[1]);
                    print("Upserting every key once", keys[0], "s", small.load, large.load);
                    print(
                            "Start of a job to its first committed checkpoint",
                            keys[0],
                            "s",
                            small.start,
                            large.start);
                    print(
                            "Checkpoint of 20,000 upserts on recent keys",
                            keys[0],
                            "ms",
                            small.checkpoint,
                            large.checkpoint);
                    print(
                            "`SELECT COUNT(*)`, the whole job",
                            keys[0],
                            "s",
                            small.count,
                            large.count);
                });
    }

    private static void print(String title, long keys, String unit, double... figures) {
        Figures.printGrowth(title, keys, "keys", unit, figures);
    }

    private static Result measure(Cluster cluster, TrialArguments arguments, long keys)
            throws Exception {
        KeyedTable table =
                new KeyedTable(
                        cluster, arguments, Events.NARROW_COLUMNS, keys, Cluster.PARALLELISM);
        EventStream upserts =
                EventStream.upserts(
                        CHECKPOINTS * UPSERTS_PER_CHECKPOINT,
                        keys,
                        Math.min(keys, RECENT_KEYS),
                        CHECKPOINTS);
        String expected = table.checksumOf(upserts.outcome().open());
        double[] starts = new double[arguments.rounds()];
        List<Double> gaps = new ArrayList<>();
        for (int round = 0; round < starts.length; round++) {
            table.reset(false);
            Job job = table.upsert("streaming", upserts);
            job.commit();
            starts[round] = job.seconds();
            // A checkpoint waits for the commit of the one before, so each gap includes a commit.
            job.checkpoint();
            for (double last = job.seconds(); job.checkpoint(); last = job.seconds()) {
                gaps.add((job.seconds() - last) * 1e3);
            }
            job.finish();
            table.check(expected);
        }
        Run count = table.query("n BIGINT", "SELECT COUNT(*) FROM " + KeyedTable.NAME);
        table.require(count, ChecksumSink.expect("n BIGINT", 1, row -> GenericRowData.of(keys)));
        return new Result(
                table.loadSeconds(),
                Figures.median(starts),
                Figures.median(gaps, gap -> gap),
                count.wallSeconds());
    }
}
