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

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntToDoubleFunction;

/**
 * What a stream's commits of random keys, which leave tombstones for every file, cost over time.
 */
public final class LongHistory {
    private static final long KEYS = 2_000_000;
    private static final long UPSERTS_PER_COMMIT = 1000;
    private static final int WINDOW = 50;
    private static final int PLANS = 5;

    /** A commit by the sink's own metric, and the time from the commit before it. */
    private record Commit(long version, double millis, double gapMillis) {}

    private LongHistory() {}

    public static void main(String[] args) {
        TrialArguments arguments = TrialArguments.parse(args);
        long[] points = arguments.sizes(200);
        Cluster.runAndExit(
                cluster -> {
                    KeyedTable table =
                            new KeyedTable(
                                    cluster,
                                    arguments,
                                    Events.NARROW_COLUMNS,
                                    arguments.scaled(KEYS),
                                    Cluster.PARALLELISM);
                    stream(table, (int) points[0]);
                    List<Commit> commits = stream(table, (int) points[1]);
                    print(
                            "Commit of 1,000 random keys",
                            points,
                            "ms",
                            point -> Figures.median(window(commits, point), Commit::millis));
                    print(
                            "From one such commit to the next",
                            points,
                            "ms",
                            point -> Figures.median(window(commits, point), Commit::gapMillis));
                    print(
                            "Their log checkpoint",
                            points,
                            "kB",
                            point ->
                                    checkpointBytes(table, commits.get(point - 1).version()) / 1e3);

                    double[][] millis = new double[points.length][PLANS];
                    for (int round = -PLANS; round < PLANS; round++) {
                        for (int i = 0; i < points.length; i++) {
                            millis[i][Math.max(0, round)] =
                                    plan(table, commits.get((int) points[i] - 1).version());
                        }
                    }
                    Figures.printGrowth(
                            "Planning a scan after them, the whole job",
                            points[0],
                            "commits",
                            "ms",
                            Arrays.stream(millis).mapToDouble(Figures::median).toArray());
                });
    }

    private static List<Commit> stream(KeyedTable table, int count) throws Exception {
        table.reset(false);
        // The last rows are committed by the end of the job, which is not timed.
        EventStream upserts =
                EventStream.upserts(
                        (count + 1) * UPSERTS_PER_COMMIT, table.keys, table.keys, count + 1);
        Job job = table.upsert("streaming", upserts);
        List<Commit> commits = new ArrayList<>();
        for (double last = 0; job.commit(); last = job.seconds()) {
            commits.add(
                    new Commit(
                            job.metric("committedVersion"),
                            job.metric("lastCommitMillis"),
                            (job.seconds() - last) * 1e3));
        }
        job.finish();
        table.check(table.checksumOf(upserts.outcome().open()));
        return commits;
    }

    private static List<Commit> window(List<Commit> commits, int end) {
        return commits.subList(Math.max(0, end - WINDOW), end);
    }

    /** Returns the size of the newest checkpoint up to a version, or 0 if there is none. */
    private static long checkpointBytes(KeyedTable table, long version) {
        File[] log =
                Objects.requireNonNull(table.folder().resolve("_delta_log").toFile().listFiles());
        TreeMap<Long, Long> sizes = new TreeMap<>(Map.of(-1L, 0L));
        for (File file : log) {
            if (file.getName().matches("\\d+\\.checkpoint\\..*")) {
                sizes.merge(
                        Long.parseLong(file.getName().split("\\.", 2)[0]),
                        file.length(),
                        Long::sum);
            }
        }
        return sizes.floorEntry(version).getValue();
    }

    /** Statistics rule out every file, so the job plans its scan and reads nothing. */
    private static double plan(KeyedTable table, long version) throws Exception {
        Run run =
                table.query(
                        Events.NARROW_COLUMNS,
                        "SELECT * FROM %s /*+ OPTIONS('scan.version' = '%s') */ WHERE id < 0"
                                .formatted(KeyedTable.NAME, version));
        table.require(run, ChecksumSink.expect(Events.NARROW_COLUMNS, 0, GenericRowData::of));
        return run.wallSeconds() * 1e3;
    }

    private static void print(
            String title, long[] points, String unit, IntToDoubleFunction figure) {
        Figures.printGrowth(
                title,
                points[0],
                "commits",
                unit,
                Arrays.stream(points)
                        .mapToDouble(point -> figure.applyAsDouble((int) point))
                        .toArray());
    }
}
