package io.deltaj.benchmark.many;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.Figures;
import io.deltaj.benchmark.Run;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.benchmark.WorkFolders;

import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Lets some sinks take turns at one {@link Load}, checks every run, and prints their medians. */
record Contest(Cluster cluster, TrialArguments arguments, int parallelism) {
    static final String HEADER =
            "| Work | Tables | Sink | Wall, s | CPU, s | M rows/s |\n|---|--:|---|--:|--:|--:|\n";
    private static final double WARM_UP_SHARE = 0.2;

    /**
     * A way to write into the {@link #warehouse}.
     *
     * @param prepare runs before the clock starts
     */
    record Entrant(
            String title,
            Runnable prepare,
            Consumer<DataStream<RowData>> sink,
            Supplier<Spread.Reader> reader) {}

    Path warehouse() {
        return arguments.folder().resolve("tables");
    }

    Entrant syncSink(Spread spread) {
        return new Entrant(
                "`DeltaSyncSink`",
                () -> {},
                rows -> DeltaTables.write(rows, spread, DeltaTables.warehouse(warehouse())),
                () -> DeltaTables.reader(warehouse()));
    }

    void play(Spread spread, List<Entrant> entrants) throws Exception {
        Map<Entrant, List<Run>> runs = new LinkedHashMap<>();
        for (Entrant entrant : entrants) {
            run(entrant, Load.of(spread, arguments, WARM_UP_SHARE));
        }
        Load load = Load.of(spread, arguments, 1);
        List<Entrant> order = new ArrayList<>(entrants);
        for (int round = 0; round < arguments.rounds(); round++) {
            for (Entrant entrant : order) {
                runs.computeIfAbsent(entrant, first -> new ArrayList<>()).add(run(entrant, load));
            }
            Collections.rotate(order, 1);
        }
        runs.forEach((entrant, own) -> print(load, entrant, own));
    }

    private Run run(Entrant entrant, Load load) throws Exception {
        WorkFolders.delete(warehouse());
        entrant.prepare().run();
        Run run =
                cluster.start(
                                parallelism,
                                env -> entrant.sink().accept(Spread.source(env, load.stream())))
                        .finish();
        load.check(entrant.reader().get());
        return run;
    }

    private static void print(Load load, Entrant entrant, List<Run> runs) {
        double wall = Figures.median(runs, Run::wallSeconds);
        System.out.printf(
                Locale.ROOT,
                "| %s | %d | %s | %.2f | %.2f | %.2f |%n",
                load.title(),
                load.spread().tables(),
                entrant.title(),
                wall,
                Figures.median(runs, Run::cpuSeconds),
                (double) load.stream().rows() / wall / 1e6);
    }
}
