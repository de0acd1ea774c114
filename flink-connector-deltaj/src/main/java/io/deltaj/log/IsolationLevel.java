package io.deltaj.log;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;

/**
 * Decides which concurrently added files conflict with a transaction whose scan would have matched
 * them.
 */
enum IsolationLevel {
    /** All added files conflict. */
    SERIALIZABLE("Serializable"),
    /** Files of blind appends do not conflict: the append is ordered after this transaction. */
    WRITE_SERIALIZABLE("WriteSerializable"),
    /** No added file conflicts, because this transaction changes no row. */
    SNAPSHOT_ISOLATION("SnapshotIsolation");

    private final String logName;

    IsolationLevel(String logName) {
        this.logName = logName;
    }

    static IsolationLevel of(PendingActions actions, Metadata metadata) {
        if (actions.onlyRearranges()) {
            return SNAPSHOT_ISOLATION;
        }
        // An append that was written under the old metadata cannot be ordered after a metadata
        // change.
        return actions.metadata != null
                        || TableProperty.ISOLATION_LEVEL.get(metadata).equals(SERIALIZABLE.logName)
                ? SERIALIZABLE
                : WRITE_SERIALIZABLE;
    }

    @Override
    public String toString() {
        return logName;
    }
}
