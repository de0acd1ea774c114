package io.deltaj.e2e.jobs;

import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.table.data.RowData;

import java.io.File;

/** Lets every row pass, but only so many in a millisecond until a file exists. */
final class Throttle implements FilterFunction<RowData> {
    private static final long serialVersionUID = 1L;
    private final int rowsPerMillisecond;
    private final File release;
    private long rows;
    private boolean released;

    Throttle(int rowsPerMillisecond, File release) {
        this.release = release;
        this.rowsPerMillisecond = rowsPerMillisecond;
    }

    @Override
    public boolean filter(RowData row) throws InterruptedException {
        if (!released && ++rows % rowsPerMillisecond == 0) {
            Thread.sleep(1);
            released = release.exists();
        }
        return true;
    }
}
