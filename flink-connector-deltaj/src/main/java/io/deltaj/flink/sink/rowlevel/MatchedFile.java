package io.deltaj.flink.sink.rowlevel;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** The rows of one data file that a statement changes. */
final class MatchedFile {
    /** The deleted and the updated rows. */
    final DeletionVector rows = new DeletionVector();

    final DeletionVector deleted = new DeletionVector();

    /** The new values of the rows whose updates are still to be written. */
    Map<Long, RowData> assignments = new HashMap<>();

    /** Null until the file has been looked up in the log. */
    @Nullable AddFile entry;

    AddFile file() {
        return Objects.requireNonNull(entry);
    }
}
