package io.deltaj.flink.sink.rowlevel;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.TableReplacedException;

import java.io.Serializable;

/** The version of a table that a statement reads, in a form that travels with its job. */
record ReadVersion(String tableId, long version) implements Serializable {
    static ReadVersion of(Snapshot read) {
        return new ReadVersion(read.getMetadata().id(), read.getVersion());
    }

    Snapshot snapshotIn(DeltaLog log) {
        Snapshot latest = log.update();
        if (!latest.exists() || !latest.getMetadata().id().equals(tableId)) {
            throw new TableReplacedException(log.getPath(), version);
        }
        return log.getSnapshotForVersionAsOf(version);
    }
}
