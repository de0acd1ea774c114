package io.deltaj.flink.source.plan;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.flink.source.split.PlannedSlice;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.stats.FileStats;

import org.apache.flink.annotation.Internal;

import java.util.OptionalLong;
import java.util.function.Predicate;

/** Measures a read from the log alone. */
@Internal
public final class ScanSize {
    private ScanSize() {}

    /**
     * Counts the live rows in a snapshot read's files. Empty for other reads, or without
     * statistics.
     */
    public static OptionalLong rows(SourceQuery query) {
        if (!query.range().snapshotOnly()) {
            return OptionalLong.empty();
        }
        long rows = 0;
        try (CloseableIterator<AddFile> files = snapshotFiles(query, true)) {
            while (files.hasNext()) {
                OptionalLong live = FileStats.liveRecords(files.next());
                if (live.isEmpty()) {
                    return live;
                }
                rows += live.getAsLong();
            }
        }
        return OptionalLong.of(rows);
    }

    /** Sums the cost of the wanted slices, and stops early once the sum reaches {@code limit}. */
    public static long cost(SourceQuery query, Predicate<FileSlice> wanted, long limit) {
        long cost = 0;
        if (query.range().snapshotOnly()) {
            try (CloseableIterator<AddFile> files = snapshotFiles(query, false)) {
                while (cost < limit && files.hasNext()) {
                    FileSlice slice = FileSlice.of(files.next());
                    cost += wanted.test(slice) ? slice.length() + PlannedSlice.OPEN_COST : 0;
                }
            }
            return cost;
        }
        try (SlicePlanner planner = new SlicePlanner(query, query.range().start())) {
            SlicePage page;
            do {
                page = planner.next();
                for (PlannedSlice planned : page.slices()) {
                    cost += wanted.test(planned.slice()) ? planned.cost() : 0;
                }
            } while (cost < limit && page.status() == SlicePage.Status.MORE);
        }
        return cost;
    }

    private static CloseableIterator<AddFile> snapshotFiles(SourceQuery query, boolean withStats) {
        long version = query.range().start().version();
        return SnapshotPlanner.scan(
                query, SnapshotPlanner.load(query, query.table().open(), version), withStats);
    }
}
