package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.write.FlushOutput;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.hint.Updates;

/**
 * What a merge did to the rows.
 *
 * @param replaced the stored rows of the keys that it put or deleted
 * @param undecided the stored rows of the keys that it left to the committer
 * @param updates pairs replaced rows with new ones
 */
@Internal
public record MergeResult(FlushOutput written, RowSet replaced, RowSet undecided, Updates updates) {
    public MergeResult withUndecided(RowSet rows) {
        return new MergeResult(written, replaced, rows, updates);
    }
}
