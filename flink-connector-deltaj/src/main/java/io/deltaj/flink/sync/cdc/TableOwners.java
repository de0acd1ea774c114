package io.deltaj.flink.sync.cdc;

import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.spec.TargetNames;

import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.event.TableId;
import org.apache.flink.cdc.common.function.HashFunction;
import org.apache.flink.cdc.common.function.HashFunctionProvider;
import org.apache.flink.cdc.common.schema.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Gives each target table one writer. Flink CDC sends a row to the writer {@code hash %
 * parallelism}, and a schema change to all.
 */
record TableOwners(TargetNames names) implements HashFunctionProvider<DataChangeEvent> {
    /** The first of two parts is MySQL's database or PostgreSQL's schema, which name alike. */
    static SourceTable sourceOf(TableId id) {
        return id.getNamespace() == null || id.getNamespace().isEmpty()
                ? new SourceTable(id.getSchemaName(), null, id.getTableName())
                : new SourceTable(id.getNamespace(), id.getSchemaName(), id.getTableName());
    }

    int hashOf(TableId id) {
        return TargetNames.hashOf(names.targetOf(sourceOf(id)));
    }

    @Override
    public HashFunction<DataChangeEvent> getHashFunction(@Nullable TableId id, Schema schema) {
        if (id == null) {
            return event -> hashOf(event.tableId());
        }
        int hash = hashOf(id);
        return event -> hash;
    }
}
