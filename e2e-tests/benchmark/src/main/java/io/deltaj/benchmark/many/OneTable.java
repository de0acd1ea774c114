package io.deltaj.benchmark.many;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.DeltaSinkBuilder;

import java.nio.file.Path;
import java.util.List;

/**
 * One table through both of deltaj's sinks, at parallelism 1, since one of them has one writer for
 * it.
 */
public final class OneTable {
    private OneTable() {}

    public static void main(String[] args) {
        TrialArguments arguments = TrialArguments.parse(args);
        Cluster.runAndExit(
                cluster -> {
                    Contest contest = new Contest(cluster, arguments, 1);
                    for (boolean keyed : new boolean[] {false, true}) {
                        Spread spread = new Spread(1, keyed);
                        contest.play(
                                spread,
                                List.of(
                                        singleSink(keyed, contest.warehouse()),
                                        contest.syncSink(spread)));
                    }
                });
    }

    private static Contest.Entrant singleSink(boolean keyed, Path warehouse) {
        DeltaSinkBuilder sink =
                DeltaSink.builder(
                        DeltaTables.folderOf(warehouse, Spread.nameOf(0)).toString(),
                        Spread.ROW_TYPE);
        if (keyed) {
            sink.primaryKey(Spread.KEY);
        }
        return new Contest.Entrant(
                "`DeltaSink`",
                () -> {},
                rows -> rows.sinkTo(sink.build()),
                () -> DeltaTables.reader(warehouse));
    }
}
