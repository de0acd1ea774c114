package io.deltaj.flink.sink.mode;

import io.deltaj.common.BadRowException;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;

/**
 * Takes the rows of a committable that the table refuses only at the commit, and applies {@code
 * sink.on-bad-row}. A row is known by a source and its position there, which must be the same in
 * every attempt and after a restore.
 */
@Internal
public interface LateBadRows {
    /** Whether an earlier attempt rejected the row, which must then be left out. */
    boolean wasRejected(String source, long position);

    /** Rejects a row before the attempt commits, or throws. The caller may reuse the row. */
    void refuse(String source, long position, RowData row, RowType type, BadRowException cause)
            throws IOException;
}
