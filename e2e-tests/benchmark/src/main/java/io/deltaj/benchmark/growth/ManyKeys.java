package io.deltaj.benchmark.growth;

import static io.deltaj.benchmark.connector.BenchmarkTableFactory.events;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.Figures;
import io.deltaj.benchmark.Run;
import io.deltaj.benchmark.connector.Events;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Fills a keyed table of two columns through the upsert sink. A second job, which has to index the
 * table first, then changes recent keys. Last, the rows are counted and checked.
 */
public final class ManyKeys {
    private static final int LOAD_COMMITS = 5;
    private static final int CHECKPOINTS = 20;
    private static final long UPSERTS_PER_CHECKPOINT = 20_000;
    private static final long RECENT_KEYS = 200_000;
    private static final String COLUMNS = "id BIGINT, user_id BIGINT";
    private static final String UPSERT = "INSERT INTO t SELECT id, user_id FROM input";

    private final Cluster cluster;
    private final Path table;
    private final long keys;

    private record Result(double load, double start, double checkpoint, double count) {}

    private ManyKeys(Cluster cluster, Path folder, long keys) {
        this.cluster = cluster;
        this.table = folder.resolve("t" + keys);
        this.keys = keys;
    }

    public static void main(String[] args) {
        TrialArguments arguments = TrialArguments.parse(args);
        long[] keys = arguments.sizes(5_000_000);
        Cluster.runAndExit(
                cluster -> {
                    new ManyKeys(cluster, arguments.folder(), keys[0] / 5).measure();
                    Result small = new ManyKeys(cluster, arguments.folder(), keys[0]).measure();
                    Result large = new ManyKeys(cluster, arguments.folder(), keys[1]).measure();
                    print("Upserting every key once", keys[0], "s", small.load, large.load);
                    print(
                            "Start of a job to its first checkpoint",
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

    private Result measure() throws Exception {
        Run load =
                cluster.run(
                        "streaming",
                        statements(events("FLAT", keys, 0, 0, LOAD_COMMITS), COLUMNS, UPSERT));

        List<Long> times = new ArrayList<>(List.of(System.nanoTime()));
        cluster.run(
                "streaming",
                statements(upserts("UPSERTS", CHECKPOINTS), COLUMNS, UPSERT),
                () -> times.add(System.nanoTime()));
        // A checkpoint waits for the commit of the one before, so each gap includes a commit.
        double[] gaps =
                IntStream.range(2, times.size())
                        .mapToDouble(i -> (times.get(i) - times.get(i - 1)) / 1e6)
                        .toArray();

        check(COLUMNS, "SELECT id, user_id FROM t", "SELECT id, user_id FROM input");
        Run count = check("n BIGINT", "SELECT COUNT(*) FROM t", "VALUES (" + keys + ")");
        return new Result(
                load.wallSeconds(),
                (times.get(1) - times.get(0)) / 1e9,
                Figures.median(gaps),
                count.wallSeconds());
    }

    private Run check(String columns, String query, String expected) throws Exception {
        String input = upserts("UPSERTED", 1);
        Run wanted =
                cluster.run(
                        "batch", statements(input, columns, "INSERT INTO checksum " + expected));
        Run run = cluster.run("batch", statements(input, columns, "INSERT INTO checksum " + query));
        if (!run.checksum().equals(wanted.checksum())) {
            throw new IllegalStateException(query + " gave " + run + ", not " + wanted);
        }
        return run;
    }

    private String upserts(String kind, int commits) {
        return events(
                kind,
                CHECKPOINTS * UPSERTS_PER_CHECKPOINT,
                keys,
                Math.min(keys, RECENT_KEYS),
                commits);
    }

    private List<String> statements(String input, String checkedColumns, String insert) {
        return List.of(
                "CREATE TABLE t (%s, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'deltaj', 'path' = '%s')"
                        .formatted(COLUMNS, table),
                "CREATE TABLE input (%s) WITH (%s)".formatted(Events.FLAT_COLUMNS, input),
                "CREATE TABLE checksum (%s) WITH ('connector' = 'benchmark')"
                        .formatted(checkedColumns),
                insert);
    }
}
