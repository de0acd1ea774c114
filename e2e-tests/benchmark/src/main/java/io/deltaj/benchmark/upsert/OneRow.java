package io.deltaj.benchmark.upsert;

import io.deltaj.benchmark.Cluster;
import io.deltaj.benchmark.Figures;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.benchmark.connector.Events;

import org.apache.flink.table.data.GenericRowData;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The whole batch job that replaces one row of a table with ordered keys. */
public final class OneRow {
    private static final int WARM_UPS = 3;
    private static final int TIMED = 7;
    private static final int JOBS = WARM_UPS + TIMED;
    private static final long NEW_VALUE = -1;

    private OneRow() {}

    public static void main(String[] args) {
        TrialArguments arguments = TrialArguments.parse(args);
        long[] sizes = arguments.sizes(2_000_000);
        Cluster.runAndExit(
                cluster -> {
                    List<KeyedTable> tables = new ArrayList<>();
                    for (long keys : sizes) {
                        tables.add(
                                new KeyedTable(
                                        cluster,
                                        arguments,
                                        Events.NARROW_COLUMNS,
                                        keys,
                                        Cluster.PARALLELISM));
                    }
                    // The tables take turns, so that neither has the warmer JVM.
                    double[][] seconds = new double[sizes.length][TIMED];
                    for (int job = 0; job < JOBS; job++) {
                        for (int i = 0; i < sizes.length; i++) {
                            seconds[i][Math.max(0, job - WARM_UPS)] = replace(tables.get(i), job);
                        }
                    }
                    for (KeyedTable table : tables) {
                        check(table);
                    }
                    Figures.printGrowth(
                            "One-row upsert, the whole job: " + arguments.engine().title,
                            sizes[0],
                            "keys",
                            "s",
                            Arrays.stream(seconds).mapToDouble(Figures::median).toArray());
                });
    }

    private static double replace(KeyedTable table, int job) throws Exception {
        return table.run(
                        "INSERT INTO %s VALUES (%s, %s)"
                                .formatted(KeyedTable.NAME, key(table, job), NEW_VALUE))
                .wallSeconds();
    }

    /** Each job has a key in the middle of its own part of the table. */
    private static long key(KeyedTable table, long job) {
        long part = table.keys / JOBS;
        return job * part + part / 2;
    }

    private static void check(KeyedTable table) throws Exception {
        Events events = new Events();
        table.check(
                table.checksumOf(
                        key -> {
                            long job = Math.min(key / (table.keys / JOBS), JOBS - 1);
                            return key == key(table, job)
                                    ? GenericRowData.of(key, NEW_VALUE)
                                    : events.flat(key, 0);
                        }));
    }
}
