package io.deltaj.benchmark.many;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.Engine;
import io.deltaj.benchmark.TrialArguments;

import java.nio.file.Path;
import java.util.List;

/** The same rows into 100 tables, by deltaj or by Iceberg's dynamic sink. */
public final class HundredTables {
    public static final String HEADER = Contest.HEADER;
    private static final int TABLES = 100;

    private HundredTables() {}

    /** Its argument after the usual ones is {@code append} or {@code upsert}. */
    public static void main(String[] args) {
        TrialArguments arguments = TrialArguments.parse(args);
        Spread spread = new Spread(TABLES, args[args.length - 1].equals("upsert"));
        Cluster.runAndExit(
                cluster -> {
                    Contest contest = new Contest(cluster, arguments, Cluster.PARALLELISM);
                    contest.play(
                            spread,
                            arguments.engine() == Engine.DELTAJ
                                    ? List.of(contest.syncSink(spread))
                                    : iceberg(spread, contest.warehouse()));
                });
    }

    /** Upserts need the shuffle. Appends are measured both ways. */
    private static List<Contest.Entrant> iceberg(Spread spread, Path warehouse) {
        return (spread.keyed() ? List.of(true) : List.of(true, false))
                .stream()
                        .map(
                                shuffled ->
                                        new Contest.Entrant(
                                                shuffled
                                                        ? "Iceberg, one writer for each table"
                                                        : "Iceberg, no shuffle",
                                                () -> IcebergTables.create(spread, warehouse),
                                                rows ->
                                                        IcebergTables.write(
                                                                rows, spread, warehouse, shuffled),
                                                () -> IcebergTables.reader(warehouse)))
                        .toList();
    }
}
