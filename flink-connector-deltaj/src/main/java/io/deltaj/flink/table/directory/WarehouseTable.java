package io.deltaj.flink.table.directory;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;

/**
 * A table as a catalog knows it.
 *
 * @param name the table's name, or its path in the database {@code delta}
 * @param options the table's path and the catalog's storage options
 */
@Internal
public record WarehouseTable(String database, String name, TableOptions options)
        implements Serializable {

    public DeltaLog openLog() {
        return DeltaLog.open(options.location().toString(), options.storageOptions());
    }

    /** Returns the text that {@link Warehouse#resolve} reads as this table. */
    public String qualifiedName() {
        return TablePattern.quote(database) + '.' + TablePattern.quote(name);
    }
}
