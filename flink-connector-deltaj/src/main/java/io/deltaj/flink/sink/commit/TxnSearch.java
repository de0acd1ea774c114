package io.deltaj.flink.sink.commit;

import io.deltaj.common.Internal;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.SetTransaction;

import java.util.EnumSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;

/**
 * The result of searching the log's commits for a {@code txn} action, which may have expired from
 * the snapshot.
 *
 * @param found the {@code txn} version of the newest match
 * @param complete false if the search ran into commits that were cleaned up
 * @param oldestRead the last version that it read
 */
@Internal
public record TxnSearch(OptionalLong found, boolean complete, long oldestRead) {

    /** Looks for one commit of a sink, under its application id or one derived from it. */
    static TxnSearch forVersion(
            DeltaLog log, Snapshot snapshot, long baseVersion, String appId, long version) {
        return run(
                log,
                snapshot,
                baseVersion,
                txn -> txn.version() == version && txn.appId().startsWith(appId));
    }

    /** Reads the commits after {@code baseVersion} up to the snapshot, newest first. */
    public static TxnSearch run(
            DeltaLog log, Snapshot snapshot, long baseVersion, Predicate<SetTransaction> wanted) {
        for (long version = snapshot.getVersion(); version > baseVersion; version--) {
            Optional<VersionLog> commit = log.readCommit(version);
            if (commit.isEmpty()) {
                return new TxnSearch(OptionalLong.empty(), false, version + 1);
            }
            for (Action action :
                    commit.get().actions(EnumSet.of(ActionKind.TRANSACTION)).toList()) {
                if (action instanceof SetTransaction txn && wanted.test(txn)) {
                    return new TxnSearch(OptionalLong.of(txn.version()), true, version);
                }
            }
        }
        return new TxnSearch(OptionalLong.empty(), true, baseVersion + 1);
    }
}
