package io.deltaj.flink.options;

import io.deltaj.log.DeltaLog;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ObjectPath;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Map;

/**
 * A table that can be opened. This is the only place in the connector that opens a log.
 *
 * <p>It may hold credentials, so it travels with the job graph and never goes into state.
 *
 * @param name the table's name in a catalog, or null if it was given by its path alone
 * @param storageSettings as they were given. Each process adds those of its {@code config.yaml}
 */
@Internal
public record TableRef(
        @Nullable ObjectPath name, Location location, Map<String, String> storageSettings)
        implements Serializable {

    public TableRef {
        storageSettings = Map.copyOf(storageSettings);
    }

    /** Refers to the table at a plain path or a URI, with no storage settings of its own. */
    public static TableRef at(String path) {
        return new TableRef(null, Location.parse(path), Map.of());
    }

    public Storage storage() {
        return Storage.of(ClusterSettings.inThisProcess(storageSettings));
    }

    /** Opens the log. It reads nothing yet, and the table need not exist. */
    public DeltaLog open() {
        return DeltaLog.open(location, storage());
    }

    /** Returns the location, which is how errors name a table. */
    @Override
    public String toString() {
        return location.toString();
    }
}
