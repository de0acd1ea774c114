package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.sync.event.SourcePosition;

import org.jspecify.annotations.Nullable;

/** What a writer knows of its rows for one table, and the log may not show yet. */
final class TableTrail {
    final AppendedFiles appended = new AppendedFiles();
    final RecentRows recent;
    final KeyPositions keys;

    /** Its secret tells this table's keys from those of the others. */
    KeyHasher hasher = KeyHasher.random();

    /** Whether the table's key was widened before this writer could remember keys. */
    boolean missedWiderKeys;

    /** The latest position among the rows. */
    @Nullable SourcePosition latest;

    TableTrail(RecentRows recent, KeyPositions keys, boolean missedWiderKeys) {
        this.recent = recent;
        this.keys = keys;
        this.missedWiderKeys = missedWiderKeys;
    }

    /** The positions of a dropped table say nothing about the next one. */
    void forgetPositions() {
        latest = null;
        hasher = KeyHasher.random();
        missedWiderKeys = false;
    }
}
