package io.deltaj.flink.sync.step;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sync.event.SourcePosition;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.List;

/** What one table's writer hands over. A table's steps are committed in their order. */
@Internal
public sealed interface Step {
    /** Returns the table's name as the catalog spells it. */
    TableName table();

    /** Returns the id in the table's metadata. */
    String tableId();

    /**
     * Rows, which were written for the definition that the earlier steps give.
     *
     * @param key the columns of the primary key, or none if the rows are appended
     * @param latest the latest position among the rows, if they have any
     */
    record Rows(TableName table, List<String> key, Flush flush, @Nullable SourcePosition latest)
            implements Step {
        @Override
        public String tableId() {
            return flush.tableId();
        }
    }

    /**
     * An alteration.
     *
     * @param tableVersion the latest table version that the writer had read
     * @param receipt the number by which the writer sees the commit
     */
    record Alter(
            TableName table, String tableId, long tableVersion, long receipt, Alteration alteration)
            implements Step {}
}
