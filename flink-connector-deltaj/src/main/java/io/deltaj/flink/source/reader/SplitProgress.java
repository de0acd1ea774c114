package io.deltaj.flink.source.reader;

import io.deltaj.flink.source.split.DeltaSplit;
import io.deltaj.flink.source.split.PlannedSlice;

import java.util.ArrayList;
import java.util.List;

/** How far a split has been emitted: a slice, and a physical row of its file. */
final class SplitProgress {
    private final List<PlannedSlice> slices;
    private int slice;
    private long nextRow;

    SplitProgress(DeltaSplit split) {
        this.slices = split.slices();
        this.nextRow = slices.get(0).position().firstRow();
    }

    List<PlannedSlice> slices() {
        return slices;
    }

    /** Moves on to a slice, or past the last. Returns the bytes of those that this finishes. */
    long enter(int index) {
        long bytes = 0;
        for (; slice < index; slice++) {
            bytes += slices.get(slice).slice().length();
            nextRow = slice + 1 < slices.size() ? slices.get(slice + 1).position().firstRow() : 0;
        }
        return bytes;
    }

    void passed(long rowIndex) {
        nextRow = rowIndex + 1;
    }

    DeltaSplit rest() {
        List<PlannedSlice> rest = new ArrayList<>(slices.subList(slice, slices.size()));
        PlannedSlice current = rest.get(0);
        rest.set(0, current.from(current.position().firstByte(), nextRow));
        return DeltaSplit.of(rest);
    }
}
