package io.deltaj.benchmark;

import static io.deltaj.benchmark.Engine.DELTAJ;
import static io.deltaj.benchmark.Engine.ICEBERG;
import static io.deltaj.benchmark.Engine.PAIMON;
import static io.deltaj.benchmark.Engine.PAIMON_DV;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.benchmark.many.ChangingTables;
import io.deltaj.benchmark.many.HundredTables;
import io.deltaj.benchmark.remote.SmallFileScan;
import io.deltaj.benchmark.upsert.Backfill;
import io.deltaj.benchmark.upsert.CpuShares;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * The measurements that are programs of their own. Each runs in a new JVM for each of its systems,
 * takes {@link TrialArguments}, and prints rows of a table.
 */
enum Measurement {
    COMMIT("growth.CommitTime", "1g", Figures.GROWTH_HEADER, DELTAJ),
    PLANNING("growth.PlanningTime", "256m", Figures.GROWTH_HEADER, DELTAJ),
    MEMORY("growth.WriterMemory", "1g", Figures.GROWTH_HEADER, DELTAJ),
    KEYS("upsert.ManyKeys", "1g", Figures.GROWTH_HEADER, DELTAJ),
    ONEROW("upsert.OneRow", "2g", Figures.GROWTH_HEADER, DELTAJ, ICEBERG, PAIMON, PAIMON_DV),
    HISTORY("upsert.LongHistory", "1g", Figures.GROWTH_HEADER, DELTAJ),
    LATENCY("growth.Latency", "1g", Figures.GROWTH_HEADER, DELTAJ),
    SHARES("upsert.CpuShares", "2g", CpuShares.HEADER, DELTAJ, ICEBERG, PAIMON_DV),
    BACKFILL("upsert.Backfill", "2g", Backfill.HEADER, DELTAJ),
    REMOTE("remote.SmallFileScan", "2g", SmallFileScan.HEADER, DELTAJ),
    POJOS("PojoAppend", "2g", PojoAppend.HEADER, DELTAJ),
    THOUSAND("many.ChangingTables local", "1g", ChangingTables.HEADER, DELTAJ),
    PARALLEL("many.ChangingTables remote", "1g", ChangingTables.HEADER, DELTAJ),
    MANYAPPEND("many.HundredTables append", "2g", HundredTables.HEADER, DELTAJ, ICEBERG),
    MANYUPSERT("many.HundredTables upsert", "2g", HundredTables.HEADER, DELTAJ, ICEBERG),
    ONETABLE("many.OneTable", "2g", HundredTables.HEADER, DELTAJ);

    final String header;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    final List<Engine> engines;

    private final String program;
    private final String heap;

    /** The program is a class, and perhaps arguments that follow the usual ones. */
    Measurement(String program, String heap, String header, Engine... engines) {
        this.program = "io.deltaj.benchmark." + program;
        this.heap = heap;
        this.header = header;
        this.engines = List.of(engines);
    }

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Prints the rows as they come, and returns them. */
    String take(Launcher launcher, TrialArguments arguments) throws IOException {
        String name = name() + '-' + arguments.engine();
        boolean againstKernel = this == COMMIT || this == PLANNING;
        List<String> jars =
                againstKernel
                        ? List.of("deltaj", "kernel", "hadoop")
                        : arguments.engine().jarFolders();
        List<String> words = List.of(program.split(" "));
        List<String> all = new ArrayList<>(arguments.format());
        all.addAll(words.subList(1, words.size()));
        Process process =
                (this == SHARES ? launcher.withThreadTimes() : launcher)
                        .start(name, heap, jars, words.get(0), all);
        StringBuilder rows = new StringBuilder();
        try (BufferedReader output = process.inputReader(UTF_8)) {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                // The JVM prints here too, as it does for a profiler.
                if (line.startsWith("|")) {
                    System.out.println(line);
                    rows.append(line).append('\n');
                }
            }
        }
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(
                    "The measurement '" + id() + "' failed. See " + launcher.log(name));
        }
        return rows.toString();
    }
}
