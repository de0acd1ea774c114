package io.deltaj.benchmark.connector;

import org.apache.flink.table.data.RowData;

import java.io.Serializable;
import java.util.function.LongFunction;

/**
 * Which events a table yields. Row {@code i} belongs to reader {@code i % readers}, and so does
 * every change of key {@code i}, so that the outcome of the upserts does not depend on timing.
 *
 * @param rows the number of events, or of upserts
 * @param keys the number of keys in the table that takes the upserts
 * @param recent from how many of those, the highest, upserts choose
 * @param commits into how many checkpoints the rows are divided
 */
record EventStream(Kind kind, long rows, long keys, long recent, int commits)
        implements Serializable {
    enum Kind {
        FLAT,
        NESTED,
        /** New revisions of random keys. */
        UPSERTS,
        /** What a table of flat events must hold after the upserts. */
        UPSERTED
    }

    long length() {
        return kind == Kind.UPSERTED ? keys : rows;
    }

    LongFunction<RowData> open(int readers) {
        Events events = new Events();
        long older = keys - recent;
        return switch (kind) {
            case FLAT -> i -> events.flat(i, 0);
            case NESTED -> events::nested;
            case UPSERTS -> i -> events.flat(older + choice(i, readers), i + 1);
            case UPSERTED -> {
                int[] revisions = new int[Math.toIntExact(recent)];
                for (int i = 0; i < rows; i++) {
                    revisions[(int) choice(i, readers)] = i + 1;
                }
                yield key -> events.flat(key, key < older ? 0 : revisions[(int) (key - older)]);
            }
        };
    }

    private long choice(long i, int readers) {
        return (Events.mix(~i) >>> 1) % (recent / readers) * readers + i % readers;
    }
}
