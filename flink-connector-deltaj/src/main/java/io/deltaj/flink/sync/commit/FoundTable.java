package io.deltaj.flink.sync.commit;

import io.deltaj.catalog.TableName;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.directory.ResumableDrop;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.commit.RecoveryErrors;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import java.util.Optional;

/** A table as it is now, found by the name that state has for it. */
record FoundTable(TableRef ref, DeltaLog log, Snapshot snapshot) {
    /** Throws unless the table with this id has the name. */
    static FoundTable require(SyncSpec spec, TableName name, String tableId) {
        Optional<FoundTable> found = named(spec, name);
        return found.filter(table -> table.id().equals(tableId))
                .orElseThrow(() -> replaced(name, tableId, found));
    }

    /** Returns nothing if no table has the name. */
    static Optional<FoundTable> named(SyncSpec spec, TableName name) {
        return spec.directory().find(name.database(), name.table()).flatMap(FoundTable::read);
    }

    /**
     * Like {@link #named}, and passes over what an interrupted drop has left of the table with this
     * id.
     */
    static Optional<FoundTable> unlessDropped(SyncSpec spec, TableName name, String tableId) {
        return spec.directory()
                .find(name.database(), name.table())
                .filter(ref -> !ResumableDrop.hasBegun(ref, tableId))
                .flatMap(FoundTable::read);
    }

    private static Optional<FoundTable> read(TableRef ref) {
        DeltaLog log = ref.open();
        return Optional.of(new FoundTable(ref, log, log.update()))
                .filter(table -> table.snapshot.exists());
    }

    static DeltaException replaced(TableName name, String tableId, Optional<FoundTable> found) {
        return RecoveryErrors.replaced(name, tableId, found.map(FoundTable::id).orElse(null));
    }

    String id() {
        return snapshot.getMetadata().id();
    }
}
