package io.deltaj.flink.offset;

import org.apache.flink.annotation.Internal;

/**
 * A consumer id that is registered with a table, and its stored offset.
 *
 * @param updatedAt when the offset was last written, in milliseconds since the epoch
 */
@Internal
public record RegisteredConsumer(String id, StoredOffset offset, long updatedAt) {
    /** Returns the version that the consumer reads next, as a snapshot if {@link #inSnapshot}. */
    public long version() {
        return offset.cursor().version();
    }

    /** Whether the consumer still needs the files that were live at {@link #version}. */
    public boolean inSnapshot() {
        return offset.cursor().inSnapshot();
    }

    /** Counts the consumer's unfinished versions. An unfinished snapshot counts as one. */
    public long versionsBehind(long latestVersion) {
        return Math.max(0, latestVersion - version() + 1);
    }
}
