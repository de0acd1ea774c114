package io.deltaj.flink.sink.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.committable.AggregatorState;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.reject.LateRejects;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Checks that the aggregator's restored state still matches its table. */
@Internal
public final class StaleStateCheck {
    private StaleStateCheck() {}

    /**
     * Returns the error that says why the state is stale, or empty if it is not. The committer is
     * restored at the same time, so the table may have any number of the state's pending commits.
     *
     * @param createdByCommit whether the table may be missing, because a pending commit creates it
     */
    public static Optional<DeltaException> run(
            TableRef table, AggregatorState state, DeltaLog log, boolean createdByCommit)
            throws IOException {
        Snapshot snapshot = log.update();
        String tableId = state.tableId();
        if (tableId != null
                && !createdByCommit
                && !(snapshot.exists() && snapshot.getMetadata().id().equals(tableId))) {
            return Optional.of(RecoveryErrors.replaced(table, tableId, snapshot));
        }
        if (!state.aligned()) {
            return Optional.of(RecoveryErrors.unaligned(table));
        }
        if (!snapshot.exists()) {
            return Optional.empty();
        }
        OptionalLong seen = snapshot.txnVersion(state.appId());
        if (seen.isEmpty() && state.last() != TxnVersions.NONE) {
            seen =
                    TxnSearch.run(
                                    log,
                                    snapshot,
                                    state.baseVersion(),
                                    txn -> txn.appId().equals(state.appId()))
                            .found();
        }
        if (seen.isEmpty() || state.accountsFor(seen.getAsLong())) {
            return checkRejects(RejectsTable.of(table), state);
        }
        return Optional.of(
                RecoveryErrors.ahead(table, state.appId(), state.last(), seen.getAsLong()));
    }

    /**
     * Whether the table has the state's last commit, or no longer shows whether it has. The commit
     * may have been made beside another run's.
     */
    public static boolean hasLastCommit(AggregatorState state, DeltaLog log, Snapshot snapshot) {
        long last = state.last();
        if (last == TxnVersions.NONE) {
            return true;
        }
        OptionalLong seen = snapshot.txnVersion(state.appId());
        if (seen.isPresent() && state.accountsFor(seen.getAsLong())) {
            return seen.getAsLong() == last;
        }
        TxnSearch search =
                TxnSearch.forVersion(log, snapshot, state.baseVersion(), state.appId(), last);
        return search.found().isPresent() || !search.complete();
    }

    /**
     * A checkpoint's rejects are committed before its rows, so they alone may be ahead. They skip
     * the checkpoints without bad rows, so any earlier version fits the state.
     */
    private static Optional<DeltaException> checkRejects(TableRef rejects, AggregatorState state)
            throws IOException {
        DeltaLog log = rejects.open();
        Snapshot snapshot = log.update();
        if (!snapshot.exists()) {
            return Optional.empty();
        }
        return Stream.of(
                        snapshot.txnVersion(state.appId()).orElse(TxnVersions.NONE),
                        LateRejects.lastVersion(log, snapshot, state.appId()))
                .filter(seen -> TxnVersions.isBeyond(seen, state.last()))
                .findFirst()
                .map(seen -> RecoveryErrors.ahead(rejects, state.appId(), state.last(), seen));
    }
}
