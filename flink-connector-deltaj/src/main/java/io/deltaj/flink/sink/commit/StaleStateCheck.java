package io.deltaj.flink.sink.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.sink.committable.AggregatorState;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import java.util.Optional;
import java.util.OptionalLong;

/** Checks that the aggregator's restored state still matches its table. */
final class StaleStateCheck {
    private StaleStateCheck() {}

    /**
     * Returns the error that says why the state is stale, or empty if it is not. The committer is
     * restored at the same time, so the table may have any number of the state's pending commits.
     */
    static Optional<DeltaException> run(SinkSpec spec, AggregatorState state, DeltaLog log) {
        Snapshot snapshot = log.update();
        String tableId = state.tableId();
        if (tableId != null
                && !spec.createsWithCommit(state.baseVersion())
                && !(snapshot.exists() && snapshot.getMetadata().id().equals(tableId))) {
            return Optional.of(RecoveryErrors.replaced(spec.table(), tableId, snapshot));
        }
        if (!state.aligned()) {
            return Optional.of(RecoveryErrors.unaligned(spec.table()));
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
            return Optional.empty();
        }
        return Optional.of(
                RecoveryErrors.ahead(spec.table(), state.appId(), state.last(), seen.getAsLong()));
    }
}
