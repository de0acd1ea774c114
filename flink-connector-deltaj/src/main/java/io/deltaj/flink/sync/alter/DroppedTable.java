package io.deltaj.flink.sync.alter;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.directory.TableDirectory;

import org.apache.flink.annotation.Internal;

/** Finishes a drop. */
@Internal
public final class DroppedTable {
    private DroppedTable() {}

    @SuppressWarnings("DoNotCallSuggester")
    public static boolean finish(TableDirectory directory, TableName name, String tableId) {
        throw new UnsupportedOperationException();
    }
}
