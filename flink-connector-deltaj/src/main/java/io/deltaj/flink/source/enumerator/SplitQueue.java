package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.offset.ReadCursor;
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

/**
 * The unassigned work, in order. Slices are packed into a split only when a reader asks for one.
 */
final class SplitQueue {
    // A byte range that is much smaller than a row group would most likely contain no row group.
    private static final long MIN_CUT_BYTES = 1 << 20;

    private final long splitSize;
    private final PriorityQueue<DeltaSplit> returned =
            new PriorityQueue<>(Comparator.comparing(DeltaSplit::cursor));
    private final Deque<PlannedSlice> slices = new ArrayDeque<>();
    private Predicate<FileSlice> wanted = slice -> true;
    private ReadCursor plannedUpTo;
    private long sliceBytes;

    SplitQueue(ReadCursor start, long splitSize) {
        this.plannedUpTo = start;
        this.splitSize = splitSize;
    }

    void add(SlicePage page) {
        page.slices().forEach(this::append);
        plannedUpTo = page.next();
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

    /** Drops the slices that fail a condition, both the queued ones and those added later. */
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
    ReadCursor cursor() {
        return slices.isEmpty() ? plannedUpTo : slices.getFirst().cursor();
    }

    /** Returns the cursor of the next split. */
    ReadCursor next() {
        return returned.isEmpty()
                ? cursor()
                : ReadCursor.min(returned.element().cursor(), cursor());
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
     * Takes one reader's share of the queue, up to the split size. Shares shrink with the queue, so
     * a small input is spread over all readers, and they finish a large one at about the same time.
     *
     * @param singleVersion whether the split must stay within one commit
     */
    DeltaSplit take(int readers, boolean singleVersion) {
        if (!returned.isEmpty()) {
            return returned.remove();
        }
        long share =
                Math.min(
                        splitSize, (sliceBytes + slices.size() * PlannedSlice.OPEN_COST) / readers);
        PlannedSlice first = slices.removeFirst();
        long cut = Math.max(share, Math.min(splitSize, MIN_CUT_BYTES));
        if (first.wholeCommit() == null && first.slice().length() > cut) {
            long middle = first.slice().start() + cut;
            slices.addFirst(first.from(middle, first.position().firstRow()));
            first = first.until(middle);
        }
        List<PlannedSlice> taken = new ArrayList<>(List.of(first));
        long cost = first.cost();
        for (PlannedSlice next = slices.peekFirst();
                next != null
                        && cost + next.cost() <= share
                        && mayShareSplit(next, first, singleVersion);
                next = slices.peekFirst()) {
            taken.add(slices.removeFirst());
            cost += next.cost();
        }
        DeltaSplit split = DeltaSplit.of(taken);
        sliceBytes -= split.bytes();
        return split;
    }

    private static boolean mayShareSplit(
            PlannedSlice next, PlannedSlice first, boolean singleVersion) {
        // Commits never share a split with the snapshot, since they may have to go to another
        // reader.
        return next.start().version() == first.start().version()
                || (!singleVersion && !first.start().inSnapshot());
    }
}
