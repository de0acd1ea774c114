package io.deltaj.benchmark.growth;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.Figures;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.action.AddFile;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.functions.ScalarFunction;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The time from the start of a commit to its row in a job that follows the table. */
public final class Latency {
    private static final int POLL_MILLIS = 100;
    private static final int COMMITS = 25;
    private static final int WARM_UP_COMMITS = 5;
    private static final BlockingQueue<Long> ARRIVALS = new LinkedBlockingQueue<>();

    /** Notes the time at which a row passes. */
    public static final class Arrival extends ScalarFunction {
        private static final long serialVersionUID = 1L;

        public Long eval(Long id) {
            ARRIVALS.add(System.nanoTime());
            return id;
        }
    }

    private Latency() {}

    public static void main(String[] args) {
        TrialArguments arguments = TrialArguments.parse(args);
        long[] commits = arguments.sizes(1000);
        Cluster.runAndExit(
                cluster -> {
                    double[] medians = new double[commits.length];
                    double[] longest = new double[commits.length];
                    for (int i = 0; i < commits.length; i++) {
                        double[] millis =
                                follow(
                                        cluster,
                                        SyntheticLog.write(
                                                arguments.folder().resolve("t" + i),
                                                commits[i],
                                                1));
                        medians[i] = Figures.median(millis);
                        longest[i] = Arrays.stream(millis).max().orElseThrow();
                    }
                    String title = "Commit to row, polling every " + POLL_MILLIS + " ms: ";
                    Figures.printGrowth(title + "median", commits[0], "commits", "ms", medians);
                    Figures.printGrowth(title + "longest", commits[0], "commits", "ms", longest);
                });
    }

    private static double[] follow(Cluster cluster, Path table) throws Exception {
        String declare =
                "CREATE TABLE t (id BIGINT, city STRING, amount BIGINT) WITH ('connector' = 'deltaj', 'path' = '%s')"
                        .formatted(table);
        cluster.run("batch", List.of(declare, "INSERT INTO t VALUES (1, 'Oslo', 1)"));
        DeltaLog log = DeltaLog.forTable(table.toString());
        Path oneRow =
                log.readCommit(log.update().getVersion()).orElseThrow().getActions().stream()
                        .filter(AddFile.class::isInstance)
                        .map(add -> table.resolve(((AddFile) add).path()))
                        .findFirst()
                        .orElseThrow();

        TableEnvironment session = cluster.session("streaming");
        session.createTemporarySystemFunction("arrival", Arrival.class);
        session.executeSql(declare);
        session.executeSql("CREATE TABLE checksum (id BIGINT) WITH ('connector' = 'benchmark')");
        JobClient job =
                session.executeSql(
                                "INSERT INTO checksum SELECT arrival(id) FROM t /*+ OPTIONS('scan.start-version' = 'latest', 'scan.poll-interval' = '%s ms') */"
                                        .formatted(POLL_MILLIS))
                        .getJobClient()
                        .orElseThrow();
        double[] millis = new double[COMMITS];
        for (int i = -WARM_UP_COMMITS; i < COMMITS; i++) {
            // Spreads the commits evenly over the interval between two polls.
            Thread.sleep(Math.max(0, i * POLL_MILLIS / COMMITS));
            millis[Math.max(0, i)] =
                    commitAndWait(log, Files.copy(oneRow, table.resolve("row" + i + ".parquet")));
        }
        job.cancel().get();
        log.awaitMaintenance();
        return millis;
    }

    private static double commitAndWait(DeltaLog log, Path file) throws Exception {
        AddFile add = AddFile.of(file.getFileName().toString(), Map.of(), Files.size(file), 0);
        long start = System.nanoTime();
        log.startTransaction().commit(List.of(add), Operation.of("WRITE"));
        Long arrival = ARRIVALS.poll(1, TimeUnit.MINUTES);
        if (arrival == null) {
            throw new IllegalStateException("The row of " + file + " did not arrive.");
        }
        return (arrival - start) / 1e6;
    }
}
