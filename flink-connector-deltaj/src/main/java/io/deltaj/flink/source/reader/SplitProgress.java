package io.deltaj.flink.source.reader;

import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.source.split.DeltaSplit;
import io.deltaj.flink.source.split.PlannedSlice;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

/** How far a split has been emitted: a slice, and a position in it. */
final class SplitProgress {
    private final List<PlannedSlice> slices;
    private int slice;
    private @Nullable FilePosition position;

    SplitProgress(DeltaSplit split) {
        this.slices = split.slices();
    }

    List<PlannedSlice> slices() {
        return slices;
    }

    /**
     * Moves to a slice, or past the last one, and returns the bytes of the slices finished by that.
     */
    long moveToSlice(int index) {
        long bytes = 0;
        for (; slice < index; slice++) {
            bytes += slices.get(slice).slice().length();
            position = null;
        }
        return bytes;
    }

    void advanceTo(@Nullable FilePosition reached) {
        position = reached == null ? position : reached;
    }

    DeltaSplit rest() {
        List<PlannedSlice> rest = new ArrayList<>(slices.subList(slice, slices.size()));
        if (position != null) {
            rest.set(0, rest.get(0).at(position));
        }
        return DeltaSplit.of(rest);
    }
}
