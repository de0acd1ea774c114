package io.deltaj.flink.sink.committable;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.stats.FileStats;

import org.apache.flink.annotation.Internal;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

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

    /** Returns the totals under the names that Spark shows in a table's history. */
    public Map<String, String> asMetrics() {
        Map<String, String> metrics = new LinkedHashMap<>();
        metrics.put("numFiles", Long.toString(files));
        metrics.put("numOutputRows", Long.toString(rows));
        metrics.put("numOutputBytes", Long.toString(bytes));
        return metrics;
    }
}
