package io.deltaj.flink.sink.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.log.Snapshot;

import java.util.List;

/** The ways in which a sink's state and its table can disagree. The docs explain each. */
final class RecoveryErrors {
    private static final String CONTINUE = "set 'sink.on-stale-state' = 'continue'";
    private static final int MAX_NAMED_FILES = 20;

    private RecoveryErrors() {}

    static DeltaException replaced(String table, String expectedId, Snapshot found) {
        return new DeltaException(
                "Table %s is not the table that this sink has been writing: that had the id %s, and now there is %s. Bring the old table back, start the job without state, or %s to write to the new one."
                        .formatted(
                                table,
                                expectedId,
                                found.exists()
                                        ? "one with the id " + found.getMetadata().id()
                                        : "none",
                                CONTINUE));
    }

    static DeltaException ahead(String table, String appId, long expected, long found) {
        return new DeltaException(
                "Table %s is ahead of this sink's state: under the identity %s it has %s, where the state expects %s. The job was restored from an older savepoint, or two jobs were started from one. Stop the other job and restore the latest state, or %s to go on under a new identity, which may repeat appended rows."
                        .formatted(
                                table,
                                appId,
                                TxnVersions.describe(found),
                                TxnVersions.describe(expected),
                                CONTINUE));
    }

    static DeltaException behind(String table, String appId, long expected, long found) {
        return new DeltaException(
                "Table %s has lost commits of this sink: under the identity %s it has %s, where the state expects %s. Its log was cut short or put back from a backup. Bring the later commits back, run the job again from a point before their rows, or %s to go on without those rows."
                        .formatted(
                                table,
                                appId,
                                TxnVersions.describe(found),
                                TxnVersions.describe(expected),
                                CONTINUE));
    }

    static DeltaException undecidable(String table, Committable committable) {
        return new DeltaException(
                "Table %s no longer shows whether checkpoint %s was committed: the transaction %s has expired, and the log after version %s has been cleaned up. Restore a later state, or %s to commit its rows now, which may repeat them."
                        .formatted(
                                table,
                                committable.checkpointId(),
                                committable.appId(),
                                committable.baseVersion(),
                                CONTINUE));
    }

    static DeltaException filesGone(String table, List<String> paths) {
        int named = Math.min(paths.size(), MAX_NAMED_FILES);
        return new DeltaException(
                "Table %s has lost %s uncommitted files of the restored state, probably to a vacuum: %s%s. Put them back, or run the job again from a point before their rows."
                        .formatted(
                                table,
                                paths.size(),
                                String.join(", ", paths.subList(0, named)),
                                named < paths.size() ? " and more" : ""));
    }

    static DeltaException unaligned(String table) {
        return new DeltaException(
                "Table %s: the savepoint is from a job without checkpointing, where Flink does not align barriers. Run the job from the start, or %s, which may repeat appended rows."
                        .formatted(table, CONTINUE));
    }

    static DeltaException otherMode(String table, String restored, String current) {
        return new DeltaException(
                "Table %s has uncommitted rows that a sink wrote to %s, but this sink is set to %s. Restore the job as it was, and stop it with a savepoint before changing that."
                        .formatted(table, restored, current));
    }

    static DeltaException undecoded(String table) {
        return TableError.of(table, "got a writer's result that is damaged or from a newer deltaj")
                .remedy(
                        "Give every task the same deltaj, or restore the job from another checkpoint");
    }

    static DeltaException statementDone(String table) {
        return new DeltaException(
                "Table %s got more rows for a statement whose input had ended before the state was taken. Start the job without state."
                        .formatted(table));
    }
}
