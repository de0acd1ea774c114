package io.deltaj.flink.sync.cdc;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.spec.SyncSpec;

import java.util.List;

/** The committed columns and key of a target table, which are empty if it does not exist. */
record StoredColumns(List<String> names, List<String> key) {
    static StoredColumns read(SyncSpec spec, SourceTable source) {
        TableName name = spec.names().targetOf(source);
        return spec.directory()
                .find(name.database(), name.table())
                .map(
                        table -> {
                            var metadata = table.open().snapshot().getMetadata();
                            return new StoredColumns(
                                    metadata.schema().names(),
                                    PrimaryKey.storedIn(table, metadata).columns());
                        })
                .orElse(new StoredColumns(List.of(), List.of()));
    }
}
