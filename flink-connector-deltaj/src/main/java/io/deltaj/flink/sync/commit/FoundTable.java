package io.deltaj.flink.sync.commit;

import io.deltaj.catalog.TableName;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.commit.RecoveryErrors;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import java.util.Optional;

/** A table as it is now, found by the name and id that state has for it. */
record FoundTable(TableRef ref, DeltaLog log, Snapshot snapshot) {
    /** Returns nothing if no table has the name. */
    static Optional<FoundTable> named(SyncSpec spec, TableName name) {
        return spec.directory()
                .find(name.database(), name.table())
                .map(
                        ref -> {
                            DeltaLog log = ref.open();
                            return new FoundTable(ref, log, log.update());
                        })
                .filter(table -> table.snapshot.exists());
    }

    /** Throws unless the table with this id has the name. */
    static FoundTable require(SyncSpec spec, TableName name, String tableId) {
        Optional<FoundTable> found = named(spec, name);
        return found.filter(table -> table.id().equals(tableId))
                .orElseThrow(() -> replaced(name, tableId, found));
    }

    static DeltaException replaced(TableName name, String tableId, Optional<FoundTable> found) {
        return RecoveryErrors.replaced(name, tableId, found.map(FoundTable::id).orElse(null));
    }

    String id() {
        return snapshot.getMetadata().id();
    }
}
