package io.deltaj.flink.sink.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.log.Snapshot;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.List;

/** The errors for a sink's state that disagrees with its table. The docs explain each one. */
@Internal
public final class RecoveryErrors {
    private static final String CONTINUE = "set 'sink.on-stale-state' = 'continue'";
    private static final int MAX_NAMED_FILES = 20;

    private RecoveryErrors() {}

    static DeltaException replaced(TableRef table, String expectedId, Snapshot found) {
        return replaced(table, expectedId, found.exists() ? found.getMetadata().id() : null);
    }

    /** Takes a table or its name, and the id of the table that is there now, if any. */
    public static DeltaException replaced(
            Object table, String expectedId, @Nullable String foundId) {
        return TableError.of(
                        table,
                        "is not the table that this sink has been writing: that had the id %s, and now there is %s",
                        expectedId,
                        foundId == null ? "none" : "one with the id " + foundId)
                .remedy(
                        "Bring the old table back, start the job without state, or %s to write to the new one",
                        CONTINUE);
    }

    static DeltaException ahead(TableRef table, String appId, long expected, long found) {
        return TableError.of(
                        table,
                        "is ahead of this sink's state: %s. The job was restored from an older savepoint, or two jobs were started from one",
                        mismatch(appId, expected, found))
                .remedy(
                        "Stop the other job and restore the latest state, or %s to go on under a new identity, which may repeat appended rows",
                        CONTINUE);
    }

    static DeltaException behind(TableRef table, String appId, long expected, long found) {
        return TableError.of(
                        table,
                        "has lost commits of this sink: %s. Its log was cut short or put back from a backup",
                        mismatch(appId, expected, found))
                .remedy(
                        "Bring the later commits back, run the job again from a point before their rows, or %s to go on without those rows",
                        CONTINUE);
    }

    private static String mismatch(String appId, long expected, long found) {
        return "under the identity %s it has %s, where the state expects %s"
                .formatted(appId, TxnVersions.describe(found), TxnVersions.describe(expected));
    }

    static DeltaException undecidable(TableRef table, Committable committable) {
        return TableError.of(
                        table,
                        "no longer shows whether checkpoint %s was committed: the transaction %s has expired, and the log after version %s has been cleaned up",
                        committable.checkpointId(),
                        committable.appId(),
                        committable.baseVersion())
                .remedy(
                        "Restore a later state, or %s to commit its rows now, which may repeat them",
                        CONTINUE);
    }

    static DeltaException filesGone(Location table, List<String> paths) {
        int named = Math.min(paths.size(), MAX_NAMED_FILES);
        return TableError.of(
                        table,
                        "has lost %s uncommitted files of the restored state, probably to a vacuum: %s%s",
                        paths.size(),
                        String.join(", ", paths.subList(0, named)),
                        named < paths.size() ? " and more" : "")
                .remedy("Put them back, or run the job again from a point before their rows");
    }

    static DeltaException unaligned(TableRef table) {
        return TableError.in(
                        table,
                        "the savepoint is from a job without checkpointing, where Flink does not align barriers")
                .remedy(
                        "Run the job from the start, or %s, which may repeat appended rows",
                        CONTINUE);
    }

    static DeltaException otherMode(TableRef table, String restored, String current) {
        return TableError.of(
                        table,
                        "has uncommitted rows that a sink wrote to %s, but this sink is set to %s",
                        restored,
                        current)
                .remedy(
                        "Restore the job as it was, and stop it with a savepoint before changing that");
    }

    static DeltaException statementDone(TableRef table) {
        return TableError.of(
                        table,
                        "got more rows for a statement whose input had ended before the state was taken")
                .remedy(
                        "The table's history shows whether that statement was committed. Start the job without state to run it again");
    }
}
