package io.deltaj.benchmark.connector;

import org.apache.flink.table.data.RowData;

import java.io.Serializable;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongFunction;

/**
 * Which events a table yields. Row {@code i} belongs to reader {@code i % readers}. With 2, 4 or 8
 * readers so does every change of key {@code i}, so that the outcome of the upserts does not depend
 * on timing.
 *
 * @param rows the number of events, or of upserts
 * @param keys the number of keys in the table that takes the upserts
 * @param recent from how many of those, the highest, upserts choose
 * @param commits into how many checkpoints the rows are divided
 * @param firstRevision that of the first upsert. Each upsert has the next, and a loaded row has 0
 */
public record EventStream(
        Kind kind,
        long rows,
        long keys,
        long recent,
        int commits,
        long firstRevision,
        boolean uuids)
        implements Serializable {
    private static final int MAX_READERS = 8;

    public enum Kind {
        FLAT,
        NESTED,
        /** New revisions of random keys. */
        UPSERTS,
        /** What a table of flat events must hold after the upserts. */
        UPSERTED,
        /** Upserts whose revisions, and so their times, come in no order. */
        SHUFFLED,
        /** What the table must hold after those: the greatest revision of each key. */
        NEWEST,
        /** Upserts that each carry one part of the columns. */
        PARTIAL,
        /** What the table must hold after those: the last revision of each part of each key. */
        MERGED
    }

    public static EventStream flat(long rows) {
        return flat(rows, 1);
    }

    public static EventStream flat(long rows, int commits) {
        return new EventStream(Kind.FLAT, rows, 0, 0, commits, 1, false);
    }

    public static EventStream nested(long rows) {
        return new EventStream(Kind.NESTED, rows, 0, 0, 1, 1, false);
    }

    public static EventStream upserts(long rows, long keys, long recent, int commits) {
        return new EventStream(Kind.UPSERTS, rows, keys, recent, commits, 1, false);
    }

    public EventStream withUuids() {
        return new EventStream(kind, rows, keys, recent, commits, firstRevision, true);
    }

    public EventStream shuffled() {
        return new EventStream(Kind.SHUFFLED, rows, keys, recent, commits, firstRevision, uuids);
    }

    public EventStream partial() {
        return new EventStream(Kind.PARTIAL, rows, keys, recent, commits, firstRevision, uuids);
    }

    /** Returns these upserts with other keys and revisions than the given ones have. */
    public EventStream after(EventStream other) {
        return new EventStream(
                kind, rows, keys, recent, commits, other.firstRevision + other.rows, uuids);
    }

    /** Returns the upserts of the first commits, if all commits have as many rows. */
    public EventStream firstCommits(int count) {
        return new EventStream(
                kind, rows / commits * count, keys, recent, count, firstRevision, uuids);
    }

    /** Returns the table after these upserts, in the order of its keys. */
    public EventStream outcome() {
        Kind outcome =
                switch (kind) {
                    case SHUFFLED -> Kind.NEWEST;
                    case PARTIAL -> Kind.MERGED;
                    default -> Kind.UPSERTED;
                };
        return new EventStream(outcome, rows, keys, recent, 1, firstRevision, uuids);
    }

    /** Returns the WITH clause of a table of these events. */
    public String options() {
        return "'connector' = 'benchmark', 'events' = '%s %s %s %s %s %s %s'"
                .formatted(kind, rows, keys, recent, commits, firstRevision, uuids);
    }

    static EventStream parse(Map<String, String> options) {
        String[] parts = Objects.requireNonNull(options.get("events")).split(" ", -1);
        return new EventStream(
                Kind.valueOf(parts[0]),
                Long.parseLong(parts[1]),
                Long.parseLong(parts[2]),
                Long.parseLong(parts[3]),
                Integer.parseInt(parts[4]),
                Long.parseLong(parts[5]),
                Boolean.parseBoolean(parts[6]));
    }

    long length() {
        return switch (kind) {
            case UPSERTED, NEWEST, MERGED -> keys;
            case FLAT, NESTED, UPSERTS, SHUFFLED, PARTIAL -> rows;
        };
    }

    /** Returns the rows by their number. */
    public LongFunction<RowData> open() {
        Events events = new Events();
        long older = keys - recent;
        return switch (kind) {
            case FLAT -> i -> row(events, i, 0);
            case NESTED -> events::nested;
            case UPSERTS -> i -> row(events, key(i), firstRevision + i);
            case UPSERTED -> {
                int[] revisions = lastRevisions();
                yield key -> row(events, key, key < older ? 0 : revisions[(int) (key - older)]);
            }
            case SHUFFLED -> i -> row(events, key(i), shuffledRevision(i));
            case NEWEST -> {
                int[] revisions = greatestRevisions();
                yield key -> row(events, key, revisions[(int) key]);
            }
            case PARTIAL -> i -> events.part(key(i), firstRevision + i, part(i));
            case MERGED -> {
                int[][] revisions = lastRevisionsByPart();
                yield key -> events.ofParts(key, part -> revisions[part][(int) key]);
            }
        };
    }

    /** Returns the revision in which the upserts leave each of the recent keys. */
    public int[] lastRevisions() {
        int[] revisions = new int[Math.toIntExact(recent)];
        for (long i = 0; i < rows; i++) {
            revisions[(int) (key(i) - (keys - recent))] = Math.toIntExact(firstRevision + i);
        }
        return revisions;
    }

    /** Returns whether one of the upserts gives a key this revision. */
    public boolean writes(long key, long revision) {
        long i = revision - firstRevision;
        return i >= 0 && i < rows && key(i) == key;
    }

    private int[] greatestRevisions() {
        int[] revisions = new int[Math.toIntExact(keys)];
        for (long i = 0; i < rows; i++) {
            int key = (int) key(i);
            revisions[key] = Math.max(revisions[key], Math.toIntExact(shuffledRevision(i)));
        }
        return revisions;
    }

    private int[][] lastRevisionsByPart() {
        int[][] revisions = new int[Events.PARTS][Math.toIntExact(keys)];
        for (long i = 0; i < rows; i++) {
            revisions[part(i)][(int) key(i)] = Math.toIntExact(firstRevision + i);
        }
        return revisions;
    }

    /**
     * A quarter are negative, and so older than the loaded row. Two upserts that tie are the same
     * row, so the outcome does not depend on how a system breaks ties.
     */
    private long shuffledRevision(long upsert) {
        return Math.floorMod(Events.mix(firstRevision + upsert), rows) - rows / 4;
    }

    private int part(long upsert) {
        return Math.floorMod(Events.mix(firstRevision + upsert), Events.PARTS);
    }

    private long key(long upsert) {
        long random = Events.mix(-(firstRevision + upsert)) >>> 1;
        return keys - recent + random % (recent / MAX_READERS) * MAX_READERS + upsert % MAX_READERS;
    }

    private RowData row(Events events, long key, long revision) {
        return uuids ? events.withUuid(key, revision) : events.flat(key, revision);
    }
}
