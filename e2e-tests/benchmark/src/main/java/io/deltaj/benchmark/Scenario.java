package io.deltaj.benchmark;

import io.deltaj.benchmark.connector.EventStream;
import io.deltaj.benchmark.connector.Events;

import org.jspecify.annotations.Nullable;

import java.nio.file.Path;
import java.util.List;

/**
 * One write, and the read that checks it. Sources are the WITH clauses of tables.
 *
 * @param preload what is in the table {@code t} (keyed) or {@code origin} (copy) before the clock
 *     starts
 * @param input what the timed statement writes, or null to copy {@code origin}
 * @param expected a source with the rows that the table must hold afterwards
 */
record Scenario(
        String id,
        String columns,
        @Nullable String partition,
        boolean keyed,
        @Nullable String preload,
        @Nullable String input,
        String expected,
        Work write,
        List<Query> queries) {

    /**
     * A line of the report. A target of 0 is none; {@code byCpu} compares CPU instead of wall time.
     */
    record Work(String title, long rows, double target, boolean byCpu) {}

    /**
     * A query of {@code %s}, whose result has these columns. Without {@code work} it only checks.
     */
    record Query(String select, String columns, @Nullable Work work) {}

    private static final String FLAT = Events.FLAT_COLUMNS;
    private static final String NESTED = Events.NESTED_COLUMNS;
    private static final String FLIGHTS = Flights.COLUMNS;
    private static final String ALL = "SELECT * FROM %s";

    /** Returns every scenario, at a fraction of its full size. */
    static List<Scenario> all(double scale, Path flights, int flightCopies) {
        long flightRows = flightCopies * Flights.ROWS;
        long rows = Math.round(10_000_000 * scale);
        String flat = EventStream.flat(rows).options();
        String nested = EventStream.nested(rows).options();
        String flown = Flights.source(flights);
        return List.of(
                new Scenario(
                        "append",
                        FLAT,
                        null,
                        false,
                        null,
                        flat,
                        flat,
                        new Work("Append", rows, 2, false),
                        List.of(
                                new Query(
                                        ALL,
                                        FLAT,
                                        new Work("Scan of every field", rows, 1.5, false)))),
                new Scenario(
                        "partitioned",
                        FLAT,
                        "country",
                        false,
                        null,
                        flat,
                        flat,
                        new Work("Append to 16 partitions", rows, 2, false),
                        List.of(new Query(ALL, FLAT, null))),
                new Scenario(
                        "nested",
                        NESTED,
                        null,
                        false,
                        null,
                        nested,
                        nested,
                        new Work("Nested append", rows, 1.3, false),
                        List.of(new Query(ALL, NESTED, new Work("Nested scan", rows, 1.3, false)))),
                new Scenario(
                        "flights",
                        FLIGHTS,
                        null,
                        false,
                        flown,
                        null,
                        flown,
                        new Work("Flights: copy", flightRows, 2, false),
                        List.of(
                                new Query(ALL, FLIGHTS, null),
                                new Query(
                                        "SELECT origin, COUNT(*), SUM(delay), SUM(distance) FROM %s"
                                                + " GROUP BY origin",
                                        "origin STRING, n BIGINT, delay BIGINT, distance BIGINT",
                                        new Work(
                                                "Flights: aggregate, per CPU second",
                                                flightRows,
                                                1.5,
                                                true)))),
                upserts(rows / 2, rows / 5, 1),
                upserts(rows / 2, rows / 5, 20),
                uuidUpserts(rows / 2, rows / 5, 1),
                uuidUpserts(rows / 2, rows / 5, 20));
    }

    private static Scenario upserts(long keys, long changes, int commits) {
        EventStream upserts = EventStream.upserts(changes, keys, keys, commits);
        return new Scenario(
                "upsert" + commits,
                FLAT,
                null,
                true,
                EventStream.flat(keys).options(),
                upserts.options(),
                upserts.outcome().options(),
                new Work("Upserts in " + commits(commits), changes, 2, false),
                List.of(
                        new Query(
                                ALL,
                                FLAT,
                                new Work(
                                        "Scan after upserts in " + commits(commits),
                                        keys,
                                        1.5,
                                        false))));
    }

    private static Scenario uuidUpserts(long keys, long changes, int commits) {
        EventStream upserts = EventStream.upserts(changes, keys, keys, commits).withUuids();
        return new Scenario(
                "uuid" + commits,
                Events.UUID_COLUMNS,
                null,
                true,
                // Iceberg holds each checkpoint's keys on the heap, where five million do not fit.
                EventStream.flat(keys, 5).withUuids().options(),
                upserts.options(),
                upserts.outcome().options(),
                new Work("Upserts of UUIDs in " + commits(commits), changes, 2, false),
                List.of(new Query(ALL, Events.UUID_COLUMNS, null)));
    }

    private static String commits(int commits) {
        return commits == 1 ? "one commit" : commits + " commits";
    }
}
