package io.deltaj.flink.sink.mode;

import io.deltaj.common.BadRowException;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;

import java.io.IOException;

/** Takes the input rows that a writer refuses, and applies {@code sink.on-bad-row}. */
@Internal
public interface BadRows {
    /**
     * Adds a row of the writer's row type to the rejects of the coming flush, or throws. It may be
     * called during that flush, and the caller may reuse the row.
     */
    void refuse(RowData row, BadRowException cause) throws IOException;
}
