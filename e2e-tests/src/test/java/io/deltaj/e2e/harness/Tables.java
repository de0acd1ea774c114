package io.deltaj.e2e.harness;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.stats.FileStats;

import java.nio.file.Path;

/** Watches the progress of a table that a job on another process writes. */
public final class Tables {
    private Tables() {}

    /** Returns the number of rows in the files that have been committed so far. */
    public static long writtenRows(Path table) {
        DeltaLog log = DeltaLog.forTable(table.toString());
        long rows = 0;
        if (log.tableExists()) {
            try (CloseableIterator<AddFile> files = log.update().scan()) {
                while (files.hasNext()) {
                    rows += FileStats.numRecords(files.next()).orElseThrow();
                }
            }
        }
        return rows;
    }
}
