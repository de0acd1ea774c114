package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.sync.event.SourcePosition;

import org.jspecify.annotations.Nullable;

/** What a writer knows of its rows for one table, and the log may not show yet. */
final class TableTrail {
    final AppendedFiles appended = new AppendedFiles();
    final RecentRows recent;

    /** The latest position among the rows. */
    @Nullable SourcePosition latest;

    TableTrail(RecentRows recent) {
        this.recent = recent;
    }
}
