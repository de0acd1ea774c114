package io.deltaj.flink.source.plan;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Iterators;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.offset.FilePosition.Part;
import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.source.split.PlannedSlice;

import java.util.Comparator;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Collects the slices of one snapshot or commit, drops those before a cursor, and sorts the rest.
 */
final class SliceCollector {
    private final ReadCursor from;
    private final long timestamp;
    private final ExternalSorter<PlannedSlice> sorter =
            new ExternalSorter<>(
                    Comparator.comparing(PlannedSlice::position),
                    PlannedSlice::write,
                    PlannedSlice::read,
                    ExternalSorter.RUN_LENGTH);

    private SliceCollector(ReadCursor from, long timestamp) {
        this.from = from;
        this.timestamp = timestamp;
    }

    /**
     * Returns the sorted slices that {@code source} adds. They all belong to the cursor's version.
     */
    static CloseableIterator<PlannedSlice> sort(
            ReadCursor from, long timestamp, Consumer<SliceCollector> source) {
        SliceCollector slices = new SliceCollector(from, timestamp);
        try {
            source.accept(slices);
            AtomicBoolean first = new AtomicBoolean(from.position() == null);
            return Iterators.map(
                    slices.sorter.sorted(),
                    slice -> first.getAndSet(false) ? slice.asFirst() : slice);
        } catch (RuntimeException e) {
            slices.sorter.close();
            throw e;
        }
    }

    void add(Part part, long time, FileSlice slice) {
        FilePosition position = FilePosition.startOf(part, time, slice.path());
        PlannedSlice planned =
                new PlannedSlice(
                        from.at(position), slice.withCommit(from.version(), timestamp), false);
        planned.restFrom(from.position()).ifPresent(sorter::add);
    }
}
