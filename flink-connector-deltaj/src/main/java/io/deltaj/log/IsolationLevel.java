package io.deltaj.log;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;

/** Which concurrently added files a commit must have read. */
enum IsolationLevel {
    /** All. */
    SERIALIZABLE("Serializable"),
    /** All but blind appends, which count as having come later. */
    WRITE_SERIALIZABLE("WriteSerializable"),
    /** None, because the commit changes no row. */
    SNAPSHOT_ISOLATION("SnapshotIsolation");

    private final String logName;

    IsolationLevel(String logName) {
        this.logName = logName;
    }

    static IsolationLevel of(PendingActions actions, Metadata metadata) {
        if (actions.onlyRearranges()) {
            return SNAPSHOT_ISOLATION;
        }
        // An append under the old metadata cannot count as having come after the new.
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
