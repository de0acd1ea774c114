package io.deltaj.benchmark;

import io.deltaj.benchmark.connector.EventStream;
import io.deltaj.benchmark.connector.Events;

import org.jspecify.annotations.Nullable;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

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
        List<Query> queries,
        Rule rule) {

    /**
     * A line of the report.
     *
     * @param target a ratio of speeds, or 0 for none
     * @param byCpu compares CPU instead of wall time
     * @param targetPeer the peer that the target is about, or null for the fastest
     */
    record Work(
            String title, long rows, double target, boolean byCpu, @Nullable Engine targetPeer) {
        Work(String title, long rows, double target, boolean byCpu) {
            this(title, rows, target, byCpu, null);
        }
    }

    /**
     * A query of {@code %s}, whose result has these columns. Without {@code work} it only checks.
     */
    record Query(String select, String columns, @Nullable Work work) {}

    private static final String FLAT = Events.FLAT_COLUMNS;
    private static final String NESTED = Events.NESTED_COLUMNS;
    private static final String FLIGHTS = Flights.COLUMNS;
    private static final String ALL = "SELECT * FROM %s";
    private static final int REJECT_COMMITS = 20;
    private static final double REJECT_TARGET = 1 / 1.05;

    Scenario(
            String id,
            String columns,
            @Nullable String partition,
            boolean keyed,
            @Nullable String preload,
            @Nullable String input,
            String expected,
            Work write,
            List<Query> queries) {
        this(id, columns, partition, keyed, preload, input, expected, write, queries, Rule.NONE);
    }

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
                uuidUpserts(rows / 2, rows / 5, 20),
                mergedUpserts(Rule.ORDERED, rows / 2, rows / 5, 1),
                mergedUpserts(Rule.ORDERED, rows / 2, rows / 5, 20),
                mergedUpserts(Rule.PARTIAL, rows / 2, rows / 5, 1),
                mergedUpserts(Rule.PARTIAL, rows / 2, rows / 5, 20),
                checkedAppend(rows),
                checkedUpserts(rows / 2, rows / 5));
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

    private static Scenario mergedUpserts(Rule rule, long keys, long changes, int commits) {
        boolean ordered = rule == Rule.ORDERED;
        EventStream plain = EventStream.upserts(changes, keys, keys, commits);
        EventStream upserts = ordered ? plain.shuffled() : plain.partial();
        String title = (ordered ? "Ordered" : "Partial") + " upserts in " + commits(commits);
        return new Scenario(
                rule.name().toLowerCase(Locale.ROOT) + commits,
                FLAT,
                null,
                true,
                EventStream.flat(keys).options(),
                upserts.options(),
                upserts.outcome().options(),
                new Work(title, changes, 1.5, false, Engine.PAIMON_DV),
                List.of(
                        new Query(
                                ALL,
                                FLAT,
                                new Work(
                                        "Scan after " + title.toLowerCase(Locale.ROOT),
                                        keys,
                                        0,
                                        false))),
                rule);
    }

    private static Scenario checkedAppend(long rows) {
        return new Scenario(
                "rejectappend",
                FLAT,
                null,
                false,
                null,
                EventStream.flat(rows, REJECT_COMMITS).options(),
                EventStream.flat(rows).options(),
                new Work("Append under constraints", rows, REJECT_TARGET, false),
                List.of(new Query(ALL, FLAT, null)),
                Rule.CHECKED);
    }

    private static Scenario checkedUpserts(long keys, long changes) {
        EventStream upserts = EventStream.upserts(changes, keys, keys, REJECT_COMMITS);
        return new Scenario(
                "rejectupsert",
                FLAT,
                null,
                true,
                EventStream.flat(keys).options(),
                upserts.options(),
                upserts.outcome().options(),
                new Work("Upserts under constraints", changes, REJECT_TARGET, false),
                List.of(new Query(ALL, FLAT, null)),
                Rule.CHECKED);
    }

    private static String commits(int commits) {
        return commits == 1 ? "one commit" : commits + " commits";
    }
}
