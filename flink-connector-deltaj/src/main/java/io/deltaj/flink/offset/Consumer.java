package io.deltaj.flink.offset;

import org.apache.flink.annotation.Internal;

/**
 * A named reader of a table, and how far it has come.
 *
 * @param updatedAt when the offset last moved, in milliseconds since the epoch
 */
@Internal
public record Consumer(String id, Offset offset, long updatedAt) {
    /** Returns the version it reads next: as a whole if {@link #inSnapshot}, else as a commit. */
    public long version() {
        return offset.cursor().version();
    }

    /** Whether it still needs the files that were live at {@link #version}. */
    public boolean inSnapshot() {
        return offset.cursor().inSnapshot();
    }

    /** Counts the versions that it has not finished. An unfinished snapshot counts as one. */
    public long versionsBehind(long latestVersion) {
        return Math.max(0, latestVersion - version() + 1);
    }
}
