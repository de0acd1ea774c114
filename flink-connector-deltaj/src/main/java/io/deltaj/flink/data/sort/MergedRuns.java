package io.deltaj.flink.data.sort;

import io.deltaj.parquet.Field;

import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;

/** Merges spill files. For equal keys, rows of the earlier file come first. */
final class MergedRuns implements SortedRows {
    private static final int BATCH_ROWS = 2048;

    private final List<SpillFile> files;
    private final long batchBytes;
    private final KeyedBatch out;
    private final List<SortedRows> opened = new ArrayList<>();
    private final PriorityQueue<RunHead> heads =
            new PriorityQueue<>((a, b) -> a.precedes(a.row, b) ? -1 : 1);

    MergedRuns(List<Field> fields, List<SpillFile> files, long batchBytes) {
        this.files = List.copyOf(files);
        this.batchBytes = batchBytes;
        this.out = KeyedBatch.empty(fields);
    }

    @Override
    public @Nullable KeyedBatch next() throws IOException {
        while (opened.size() < files.size()) {
            int run = opened.size();
            opened.add(files.get(run).read());
            advance(run);
        }
        out.reset();
        long bytes = 0;
        while (!heads.isEmpty() && out.size() < BATCH_ROWS && bytes < batchBytes) {
            bytes += copyLeadingRows(heads.remove());
        }
        return out.size() == 0 ? null : out;
    }

    /** Copies a batch's rows up to the next row of any other run. Returns their bytes. */
    private long copyLeadingRows(RunHead first) throws IOException {
        RunHead second = heads.peek();
        int end = first.row + 1;
        while (end < first.batch.size() && (second == null || first.precedes(end, second))) {
            end++;
        }
        out.rows().appendRange(first.batch.rows(), first.row, end - first.row);
        out.keys().appendRange(first.batch.keys(), first.row, end - first.row);
        long bytes = first.batch.rows().dataSize(first.row, end - first.row);
        first.row = end;
        if (end < first.batch.size()) {
            heads.add(first);
        } else {
            advance(first.run);
        }
        return bytes;
    }

    private void advance(int run) throws IOException {
        KeyedBatch batch = opened.get(run).next();
        if (batch != null) {
            heads.add(new RunHead(run, batch));
        }
    }

    @Override
    public void close() {
        // The runs are only read, so a failure to close one loses nothing.
        IOUtils.closeAllQuietly(opened);
    }

    private static final class RunHead {
        private final int run;
        private final KeyedBatch batch;
        private int row;

        RunHead(int run, KeyedBatch batch) {
            this.run = run;
            this.batch = batch;
        }

        boolean precedes(int ownRow, RunHead other) {
            int order =
                    Long.compareUnsigned(
                            batch.keys().get(ownRow), other.batch.keys().get(other.row));
            return order < 0 || (order == 0 && run < other.run);
        }
    }
}
