package io.deltaj.e2e.jobs;

import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.table.data.RowData;

/** Lets every row pass, but only so many in a millisecond. */
final class Throttle implements FilterFunction<RowData> {
    private static final long serialVersionUID = 1L;
    private final int rowsPerMillisecond;
    private long rows;

    Throttle(int rowsPerMillisecond) {
        this.rowsPerMillisecond = rowsPerMillisecond;
    }

    @Override
    public boolean filter(RowData row) throws InterruptedException {
        if (++rows % rowsPerMillisecond == 0) {
            Thread.sleep(1);
        }
        return true;
    }
}
