package io.deltaj.benchmark.upsert;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.Figures;
import io.deltaj.benchmark.Job;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.benchmark.connector.EventStream;
import io.deltaj.benchmark.connector.Events;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A batch job of many upserts, alone and beside a stream that keeps taking the table's next
 * version.
 */
public final class Backfill {
    public static final String HEADER =
            """
            | Backfill | Alone, s | Beside a stream, s | Ratio | The stream's commits a second |
            |---|--:|--:|--:|--:|
            """;

    private static final long KEYS = 5_000_000;
    private static final long UPSERTS = 2_000_000;
    private static final int WARM_UP_DIVISOR = 5;
    private static final double LIMIT_RATIO = 6;
    private static final double MIN_LIMIT_SECONDS = 20;

    /** The time beside the stream is the limit if the job did not end. */
    private record Result(double alone, double beside, boolean ended, double streamRate) {}

    private Backfill() {}

    public static void main(String[] args) {
        TrialArguments arguments = TrialArguments.parse(args);
        long keys = arguments.scaled(KEYS);
        long upserts = arguments.scaled(UPSERTS);
        Cluster.runAndExit(
                2 * Cluster.PARALLELISM,
                cluster -> {
                    measure(
                            load(cluster, arguments, keys / WARM_UP_DIVISOR),
                            upserts / WARM_UP_DIVISOR,
                            true);
                    KeyedTable table = load(cluster, arguments, keys);
                    for (boolean changeFeed : new boolean[] {false, true}) {
                        List<Result> results = new ArrayList<>();
                        do {
                            results.add(measure(table, upserts, changeFeed));
                        } while (results.size() < arguments.rounds()
                                && results.stream().allMatch(Result::ended));
                        print(changeFeed, results);
                    }
                });
    }

    private static KeyedTable load(Cluster cluster, TrialArguments arguments, long keys)
            throws Exception {
        return new KeyedTable(cluster, arguments, Events.FLAT_COLUMNS, keys, Cluster.PARALLELISM);
    }

    private static Result measure(KeyedTable table, long rows, boolean changeFeed)
            throws Exception {
        EventStream upserts = EventStream.upserts(rows, table.keys, table.keys, 1);
        table.reset(changeFeed);
        double alone = table.upsert("batch", upserts).finish().wallSeconds();
        table.check(table.checksumOf(upserts.outcome().open()));

        table.reset(changeFeed);
        PacedStream stream = new PacedStream(table, upserts);
        int commitsBefore = stream.commits();
        Job batch = table.upsert("batch", upserts);
        boolean ended = batch.endsWithin(Math.max(MIN_LIMIT_SECONDS, LIMIT_RATIO * alone));
        double beside = batch.seconds();
        double streamRate = (stream.commits() - commitsBefore) / beside;
        if (!ended) {
            batch.cancel();
        }
        stream.stop();
        TwoJobsCheck.check(table, upserts, ended, stream);
        return new Result(alone, beside, ended, streamRate);
    }

    /** A round that did not end is the last, and is printed in place of the medians. */
    private static void print(boolean changeFeed, List<Result> rounds) {
        Result last = rounds.get(rounds.size() - 1);
        List<Result> results = last.ended() ? rounds : List.of(last);
        double alone = Figures.median(results, Result::alone);
        double beside = Figures.median(results, Result::beside);
        System.out.printf(
                Locale.ROOT,
                "| %s the change feed | %.2f | %s%.2f | %s%.2f | %.1f |%n",
                changeFeed ? "With" : "Without",
                alone,
                last.ended() ? "" : "not ended after ",
                beside,
                last.ended() ? "" : "over ",
                beside / alone,
                Figures.median(results, Result::streamRate));
    }
}
