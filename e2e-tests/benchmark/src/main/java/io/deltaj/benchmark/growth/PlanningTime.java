package io.deltaj.benchmark.growth;

import io.delta.kernel.TableManager;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.expressions.Column;
import io.delta.kernel.expressions.Literal;
import io.delta.kernel.expressions.Predicate;
import io.deltaj.benchmark.Figures;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.common.CloseableIterator;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.expr.Expressions;

import org.apache.hadoop.conf.Configuration;

import java.io.IOException;
import java.nio.file.Path;

/**
 * The time from opening a table to the last of the 1% of files that a filter's statistics leave.
 */
public final class PlanningTime {
    private static final int COMMITS = 10;
    private static final int WARM_UPS = 2;

    private interface Planner {
        /** Returns the number of files that may hold an id below a limit. */
        long plan(Path table, long limit) throws IOException;
    }

    private PlanningTime() {}

    public static void main(String[] args) throws IOException {
        TrialArguments arguments = TrialArguments.parse(args);
        long[] sizes = arguments.sizes(100_000);
        Engine engine = DefaultEngine.create(new Configuration());
        Planner[] planners = {PlanningTime::ours, (table, limit) -> kernel(engine, table, limit)};
        double[][] medians = new double[planners.length][sizes.length];
        for (int size = 0; size < sizes.length; size++) {
            Path table =
                    SyntheticLog.write(
                            arguments.folder().resolve("t" + size), COMMITS, sizes[size] / COMMITS);
            double[][] seconds = new double[planners.length][arguments.rounds()];
            for (int round = size == 0 ? -WARM_UPS : 0; round < arguments.rounds(); round++) {
                for (int i = 0; i < planners.length; i++) {
                    seconds[i][Math.max(0, round)] = time(planners[i], table, sizes[size] / 100);
                }
            }
            for (int i = 0; i < planners.length; i++) {
                medians[i][size] = Figures.median(seconds[i]);
            }
        }
        Figures.printGrowth("Planning a filtered scan: deltaj", sizes[0], "files", "s", medians[0]);
        Figures.printGrowth("Planning a filtered scan: Kernel", sizes[0], "files", "s", medians[1]);
    }

    private static double time(Planner planner, Path table, long wanted) throws IOException {
        long start = System.nanoTime();
        long found = planner.plan(table, wanted * SyntheticLog.ROWS_PER_FILE);
        if (found != wanted) {
            throw new IllegalStateException("Planned " + found + " files, not " + wanted);
        }
        return (System.nanoTime() - start) / 1e9;
    }

    private static long ours(Path table, long limit) {
        long found = 0;
        try (CloseableIterator<AddFile> files =
                DeltaLog.forTable(table.toString())
                        .update()
                        .scan(Expressions.parse("id < " + limit))) {
            for (; files.hasNext(); files.next()) {
                found++;
            }
        }
        return found;
    }

    private static long kernel(Engine engine, Path table, long limit) throws IOException {
        long found = 0;
        try (io.delta.kernel.utils.CloseableIterator<FilteredColumnarBatch> batches =
                TableManager.loadSnapshot(table.toString())
                        .build(engine)
                        .getScanBuilder()
                        .withFilter(new Predicate("<", new Column("id"), Literal.ofLong(limit)))
                        .build()
                        .getScanFiles(engine)) {
            while (batches.hasNext()) {
                try (io.delta.kernel.utils.CloseableIterator<Row> files =
                        batches.next().getRows()) {
                    for (; files.hasNext(); files.next()) {
                        found++;
                    }
                }
            }
        }
        return found;
    }
}
