package io.deltaj.flink.data.key;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * A bounded number of ranges that cover a set of {@link Ordinal}s. Ordinals with the same first
 * {@code depth} bits share a range, from the least of them to the greatest, so a hash table finds
 * it without a search. When the ranges run out, the depth is lowered until half of them are free.
 * That merges the closest neighbours, and an ordinal far from the others stays a range of its own.
 */
final class OrdinalRanges {
    private static final int MAX_RANGES = 4096;
    private static final int FIRST_CAPACITY = 16;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private int depth = Ordinal.MAX_WORDS * Long.SIZE;

    /** The words of the widest ordinal so far. */
    private int width = 1;

    /** Each range's least ordinal and then its greatest. */
    private long[] ranges = new long[2 * FIRST_CAPACITY];

    private int count;
    private boolean sorted = true;

    /** A range's number plus one, by the hash of its first bits. At most a quarter is used. */
    private short[] slots = new short[4 * FIRST_CAPACITY];

    private boolean coversAll;

    void add(Ordinal ordinal) {
        if (ordinal.width() == 0) {
            coversAll = true;
            return;
        } else if (ordinal.width() > width) {
            layOut(capacity(), ordinal.width());
        }
        long[] words = ordinal.words;
        int slot = slotOf(words, 0);
        if (slots[slot] != 0) {
            int range = slots[slot] - 1;
            if (Ordinal.compare(words, 0, ranges, high(range), width) > 0) {
                System.arraycopy(words, 0, ranges, high(range), width);
            } else if (Ordinal.compare(words, 0, ranges, low(range), width) < 0) {
                System.arraycopy(words, 0, ranges, low(range), width);
            }
            return;
        }
        System.arraycopy(words, 0, ranges, low(count), width);
        System.arraycopy(words, 0, ranges, high(count), width);
        slots[slot] = (short) ++count;
        sorted = false;
        if (count == MAX_RANGES) {
            mergeClosest();
        } else if (count == capacity()) {
            layOut(2 * count, width);
        }
    }

    /**
     * Returns whether a range overlaps the one whose two ends, of {@code endWidth} words each, are
     * at {@code at}. Further words are ignored, which can only make ordinals equal.
     */
    boolean overlaps(long[] ends, int at, int endWidth) {
        if (coversAll) {
            return true;
        } else if (endWidth > width) {
            layOut(capacity(), endWidth);
        }
        sort();
        int first = 0;
        for (int end = count; first < end; ) {
            int middle = (first + end) >>> 1;
            if (Ordinal.compare(ranges, high(middle), ends, at, endWidth) < 0) {
                first = middle + 1;
            } else {
                end = middle;
            }
        }
        return first < count
                && Ordinal.compare(ranges, low(first), ends, at + endWidth, endWidth) <= 0;
    }

    private int capacity() {
        return slots.length / 4;
    }

    private int low(int range) {
        return 2 * range * width;
    }

    private int high(int range) {
        return low(range) + width;
    }

    /** Returns the slot of an ordinal's range, or the free one that the range would take. */
    private int slotOf(long[] words, int at) {
        long hash = 0;
        for (int i = 0, bits = depth; i < width && bits > 0; i++, bits -= Long.SIZE) {
            long word = words[at + i] >>> Math.max(0, Long.SIZE - bits);
            hash = (Long.rotateLeft(hash, Integer.SIZE) ^ word) * GOLDEN_RATIO;
        }
        int mask = slots.length - 1;
        int slot = (int) (hash >>> Long.numberOfLeadingZeros(mask));
        while (slots[slot] != 0 && sharedBits(words, at, low(slots[slot] - 1)) < depth) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    /** Counts the leading bits that an ordinal shares with the end of a range. */
    private int sharedBits(long[] words, int at, int end) {
        for (int i = 0; i < width; i++) {
            long difference = words[at + i] ^ ranges[end + i];
            if (difference != 0) {
                return i * Long.SIZE + Long.numberOfLeadingZeros(difference);
            }
        }
        return Integer.MAX_VALUE;
    }

    private void mergeClosest() {
        sort();
        int[] shared = new int[count - 1];
        Arrays.setAll(shared, range -> sharedBits(ranges, low(range), low(range + 1)));
        int[] ascending = shared.clone();
        Arrays.sort(ascending);
        depth = ascending[count / 2];
        int last = 0;
        for (int range = 1; range < count; range++) {
            if (shared[range - 1] < depth) {
                System.arraycopy(ranges, low(range), ranges, low(++last), width);
            }
            System.arraycopy(ranges, high(range), ranges, high(last), width);
        }
        count = last + 1;
        index();
    }

    private void sort() {
        if (sorted) {
            return;
        }
        long[] before = Arrays.copyOf(ranges, low(count));
        Integer[] order = IntStream.range(0, count).boxed().toArray(Integer[]::new);
        Arrays.sort(order, (a, b) -> Ordinal.compare(before, low(a), before, low(b), width));
        for (int range = 0; range < count; range++) {
            System.arraycopy(before, low(order[range]), ranges, low(range), 2 * width);
        }
        sorted = true;
        index();
    }

    private void layOut(int capacity, int newWidth) {
        long[] larger = new long[2 * capacity * newWidth];
        for (int end = 0; end < 2 * count; end++) {
            System.arraycopy(ranges, end * width, larger, end * newWidth, width);
        }
        ranges = larger;
        width = newWidth;
        slots = new short[4 * capacity];
        index();
    }

    private void index() {
        Arrays.fill(slots, (short) 0);
        for (int range = 0; range < count; range++) {
            slots[slotOf(ranges, low(range))] = (short) (range + 1);
        }
    }
}
