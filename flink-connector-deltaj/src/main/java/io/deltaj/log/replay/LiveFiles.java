package io.deltaj.log.replay;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.Iterators;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.checkpoint.FileQuery;
import io.deltaj.log.stats.FileFilter;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/** Scans and counts a version's live files. */
@Internal
public final class LiveFiles {
    private static final int MAX_CACHED_PARTITIONS = 20_000;

    private LiveFiles() {}

    public static CloseableIterator<AddFile> scan(TableState state, FileQuery query) {
        return Iterators.map(state.files(query), AddFile.class::cast);
    }

    /**
     * Evaluates the filter once per partition. For a file in an excluded partition, only the
     * partition values are decoded.
     */
    public static CloseableIterator<AddFile> matching(TableState state, FileFilter filter) {
        if (!state.metadata().columns().isPartitioned()) {
            return Iterators.filter(scan(state, FileQuery.LIVE), filter::mayMatch);
        }
        Map<Map<String, String>, Boolean> matches = new HashMap<>();
        Predicate<Map<String, String>> partitions =
                values -> {
                    if (matches.size() > MAX_CACHED_PARTITIONS) {
                        matches.clear();
                    }
                    return matches.computeIfAbsent(
                            values, key -> filter.mayMatch(AddFile.of("", key, 0, 0)));
                };
        return Iterators.filter(
                scan(state, FileQuery.liveIn(partitions)),
                file ->
                        partitions.test(file.partitionValues())
                                && (filter.partitionsDecide() || filter.mayMatch(file)));
    }

    /** Takes the totals from the version's checksum, and scans only where there is none. */
    public static FileTotals totals(TableState state) {
        return VersionChecksum.read(state)
                .orElseGet(
                        () -> {
                            FileTotals totals = FileTotals.NONE;
                            try (CloseableIterator<AddFile> files =
                                    scan(state, FileQuery.LIVE_WITHOUT_STATS)) {
                                while (files.hasNext()) {
                                    totals = totals.plus(files.next());
                                }
                            }
                            return totals;
                        });
    }
}
