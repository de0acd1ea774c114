package io.deltaj.benchmark.many;

import io.deltaj.benchmark.TrialArguments;
import io.deltaj.benchmark.connector.EventStream;

import java.io.IOException;

/** Appends or upserts for tables that start empty, in five checkpoints. */
record Load(Spread spread, EventStream stream) {
    private static final long APPENDS = 5_000_000;
    private static final long UPSERTS = 3_000_000;
    private static final long KEYS = 2_000_000;
    private static final int COMMITS = 5;

    static Load of(Spread spread, TrialArguments arguments, double share) {
        int commits = (int) Math.max(2, COMMITS * share);
        long keys = arguments.scaled((long) (KEYS * share));
        return new Load(
                spread,
                spread.keyed()
                        ? EventStream.upserts(
                                arguments.scaled((long) (UPSERTS * share)), keys, keys, commits)
                        : EventStream.flat(arguments.scaled((long) (APPENDS * share)), commits));
    }

    String title() {
        return spread.keyed() ? "Upserts" : "Append";
    }

    void check(Spread.Reader reader) throws IOException {
        if (spread.keyed()) {
            int[] revisions = stream.lastRevisions();
            spread.check(
                    reader,
                    stream.keys(),
                    key -> revisions[(int) key] == 0 ? Spread.ABSENT : revisions[(int) key]);
        } else {
            spread.check(reader, stream.rows(), key -> 0);
        }
    }
}
