package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.source.plan.SlicePage;
import io.deltaj.flink.source.split.DeltaSplit;
import io.deltaj.flink.source.split.PlannedSlice;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Predicate;

/** The work that no reader has, in order. Splits are formed as they are asked for. */
final class SplitQueue {
    // A range much smaller than a row group would most likely hold none.
    private static final long SMALLEST_CUT = 1 << 20;

    private final long splitSize;
    private final PriorityQueue<DeltaSplit> returned =
            new PriorityQueue<>(Comparator.comparing(DeltaSplit::cursor));
    private final Deque<PlannedSlice> slices = new ArrayDeque<>();
    private Predicate<FileSlice> wanted = slice -> true;
    private Cursor planned;
    private long sliceBytes;

    SplitQueue(Cursor start, long splitSize) {
        this.planned = start;
        this.splitSize = splitSize;
    }

    void add(SlicePage page) {
        page.slices().forEach(this::append);
        planned = page.next();
    }

    private void append(PlannedSlice slice) {
        if (wanted.test(slice.slice())) {
            slices.addLast(slice);
            sliceBytes += slice.slice().length();
        }
    }

    void addBack(List<DeltaSplit> splits) {
        returned.addAll(splits);
    }

    /** Drops other slices, now and as they arrive. */
    void keepOnly(Predicate<FileSlice> condition) {
        List<PlannedSlice> queued = List.copyOf(slices);
        wanted = condition;
        slices.clear();
        sliceBytes = 0;
        queued.forEach(this::append);
    }

    boolean isEmpty() {
        return slices.isEmpty() && returned.isEmpty();
    }

    /** Returns the cursor before which everything was assigned at least once. */
    Cursor cursor() {
        return slices.isEmpty() ? planned : slices.getFirst().cursor();
    }

    /** Returns the cursor of the next split. */
    Cursor next() {
        return returned.isEmpty() ? cursor() : Cursor.min(returned.element().cursor(), cursor());
    }

    /** Whether each snapshot and commit is either assigned whole or not at all. */
    boolean isBetweenVersions() {
        return returned.isEmpty() && !cursor().inSnapshot() && cursor().position() == null;
    }

    List<DeltaSplit> returned() {
        return List.copyOf(returned);
    }

    int slices() {
        return slices.size();
    }

    long files() {
        return slices.size() + returned.stream().mapToLong(DeltaSplit::files).sum();
    }

    long bytes() {
        return sliceBytes + returned.stream().mapToLong(DeltaSplit::bytes).sum();
    }

    /**
     * Takes one reader's share of what is queued, up to the split size. Shares shrink with the
     * queue, so that a small input reaches all readers and they finish a large one together.
     *
     * @param oneVersion whether the split must not reach into the next commit
     */
    DeltaSplit take(int readers, boolean oneVersion) {
        if (!returned.isEmpty()) {
            return returned.remove();
        }
        long share =
                Math.min(
                        splitSize, (sliceBytes + slices.size() * PlannedSlice.OPEN_COST) / readers);
        PlannedSlice first = slices.removeFirst();
        long cut = Math.max(share, Math.min(splitSize, SMALLEST_CUT));
        if (first.commit() == null && first.slice().length() > cut) {
            long middle = first.slice().start() + cut;
            slices.addFirst(first.from(middle, first.position().firstRow()));
            first = first.until(middle);
        }
        List<PlannedSlice> taken = new ArrayList<>(List.of(first));
        long cost = first.cost();
        for (PlannedSlice next = slices.peekFirst();
                next != null && cost + next.cost() <= share && belongs(next, first, oneVersion);
                next = slices.peekFirst()) {
            taken.add(slices.removeFirst());
            cost += next.cost();
        }
        DeltaSplit split = DeltaSplit.of(taken);
        sliceBytes -= split.bytes();
        return split;
    }

    private static boolean belongs(PlannedSlice next, PlannedSlice first, boolean oneVersion) {
        // Changes never share a split with the snapshot, as another reader may have to get them.
        return next.place().version() == first.place().version()
                || (!oneVersion && !first.place().inSnapshot());
    }
}
