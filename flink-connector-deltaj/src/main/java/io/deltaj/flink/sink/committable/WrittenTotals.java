package io.deltaj.flink.sink.committable;

import io.deltaj.log.Operation;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.stats.FileStats;

import org.apache.flink.annotation.Internal;

import java.util.List;

/** The size of newly written files, for history and metrics. */
@Internal
public record WrittenTotals(long files, long rows, long bytes) {

    public static WrittenTotals of(List<AddFile> files) {
        long rows = 0;
        long bytes = 0;
        for (AddFile file : files) {
            rows += FileStats.liveRecords(file).orElse(0);
            bytes += file.size();
        }
        return new WrittenTotals(files.size(), rows, bytes);
    }

    /** Adds the totals to an operation, under the names that Spark shows in a table's history. */
    public Operation addTo(Operation operation) {
        return operation
                .withMetric("numFiles", files)
                .withMetric("numOutputRows", rows)
                .withMetric("numOutputBytes", bytes);
    }
}
