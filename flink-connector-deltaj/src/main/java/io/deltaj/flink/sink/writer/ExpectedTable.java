package io.deltaj.flink.sink.writer;

import io.deltaj.common.Internal;
import io.deltaj.flink.sink.mode.Backlog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;

import org.jspecify.annotations.Nullable;

/**
 * The table that a writer's next flush will be committed to.
 *
 * @param altered the metadata that the table gets before that commit, or null if it keeps the
 *     snapshot's
 */
@Internal
public record ExpectedTable(Snapshot snapshot, @Nullable Metadata altered, Backlog backlog) {
    static ExpectedTable asItIs(Snapshot snapshot) {
        return new ExpectedTable(snapshot, null, Backlog.NONE);
    }

    /** Returns null if the table does not exist. */
    @Nullable Metadata metadata() {
        return altered == null && snapshot.exists() ? snapshot.getMetadata() : altered;
    }
}
