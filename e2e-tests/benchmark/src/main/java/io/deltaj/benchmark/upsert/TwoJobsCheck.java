package io.deltaj.benchmark.upsert;

import io.deltaj.benchmark.Run;
import io.deltaj.benchmark.connector.EventStream;
import io.deltaj.benchmark.connector.Events;

import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.functions.ScalarFunction;

/**
 * Checks a table that two jobs upserted at once. Either may have been the last to write a key, so
 * the check reads which revision each key has, and then holds every value against that revision.
 */
public final class TwoJobsCheck {
    private static volatile int[] seen = new int[0];

    /** Notes the revision of each row that passes. */
    public static final class Note extends ScalarFunction {
        private static final long serialVersionUID = 1L;

        public Long eval(
                Long id,
                @DataTypeHint(value = "TIMESTAMP(6)", bridgedTo = TimestampData.class)
                        TimestampData time) {
            seen[Math.toIntExact(id)] = Math.toIntExact(Events.revision(id, time));
            return id;
        }
    }

    private TwoJobsCheck() {}

    /** A batch job that was cancelled may or may not have committed. */
    static void check(KeyedTable table, EventStream batch, boolean batchEnded, PacedStream stream)
            throws Exception {
        int[] revisions = new int[Math.toIntExact(table.keys)];
        seen = revisions;
        Run read =
                table.query(
                        Events.FLAT_COLUMNS,
                        "SELECT note(id, ts), user_id, country, kind, url, price, score, mobile, ts FROM "
                                + KeyedTable.NAME,
                        "CREATE TEMPORARY SYSTEM FUNCTION note AS '" + Note.class.getName() + "'");
        Events events = new Events();
        table.require(read, table.checksumOf(key -> events.flat(key, revisions[(int) key])));

        int[] ofBatch = batch.lastRevisions();
        int[] ofStream = stream.committed().lastRevisions();
        EventStream streamed = stream.possiblyCommitted();
        for (int key = 0; key < revisions.length; key++) {
            int revision = revisions[key];
            boolean allowed =
                    revision == 0
                            ? ofStream[key] == 0 && (ofBatch[key] == 0 || !batchEnded)
                            : revision == ofBatch[key]
                                    || (revision >= ofStream[key]
                                            && streamed.writes(key, revision));
            if (!allowed) {
                throw new IllegalStateException(
                        "Key %s has revision %s, but the batch job left %s and the stream %s"
                                .formatted(key, revision, ofBatch[key], ofStream[key]));
            }
        }
    }
}
