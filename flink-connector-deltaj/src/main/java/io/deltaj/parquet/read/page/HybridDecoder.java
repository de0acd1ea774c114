package io.deltaj.parquet.read.page;

import io.deltaj.parquet.LittleEndian;
import io.deltaj.parquet.read.file.UnreadableFile;

import java.util.Arrays;

/** Decodes Parquet's RLE and bit-packing hybrid, used for levels, dictionary ids and booleans. */
final class HybridDecoder {
    private static final int GROUP = 8;

    private final PageCursor in;
    private final int width;

    /**
     * Clears the sign bit, which no level or id uses, so that a damaged value is never negative and
     * fails the range checks.
     */
    private final int mask;

    private long runLeft;
    private boolean packed;
    private int repeatedValue;
    private long bitPosition;

    HybridDecoder(PageCursor in, int width) {
        UnreadableFile.check(width <= Integer.SIZE, "a bit width is over 32");
        this.in = in;
        this.width = width;
        this.mask = (int) ((1L << width) - 1) & Integer.MAX_VALUE;
    }

    /** Returns a decoder of the levels that are not stored because all are zero. */
    static HybridDecoder zeros() {
        HybridDecoder decoder = new HybridDecoder(new PageCursor(new byte[0], 0, 0), 0);
        decoder.runLeft = Long.MAX_VALUE;
        return decoder;
    }

    /** Returns a decoder of values that are all packed, without run headers. */
    static HybridDecoder ofPacked(PageCursor in, int width) {
        HybridDecoder decoder = new HybridDecoder(in, width);
        decoder.startPacked(Integer.MAX_VALUE);
        return decoder;
    }

    /** Returns an independent decoder at the same position. */
    HybridDecoder copy() {
        HybridDecoder copy = new HybridDecoder(in.copy(), width);
        copy.runLeft = runLeft;
        copy.packed = packed;
        copy.repeatedValue = repeatedValue;
        copy.bitPosition = bitPosition;
        return copy;
    }

    /** Reads {@code count} values, and returns how many of them are at least {@code threshold}. */
    int read(int[] out, int at, int count, int threshold) {
        int reached = 0;
        for (int from = at, end = at + count; from < end; ) {
            while (runLeft == 0) {
                nextRun();
            }
            int to = from + (int) Math.min(runLeft, end - from);
            if (packed) {
                unpack(out, from, to);
                reached += countReached(out, from, to, threshold);
            } else {
                Arrays.fill(out, from, to, repeatedValue);
                reached += repeatedValue >= threshold ? to - from : 0;
            }
            runLeft -= to - from;
            from = to;
        }
        return reached;
    }

    /** Passes {@code count} values, and returns how many of them are at least {@code threshold}. */
    int skip(int count, int threshold) {
        int reached = 0;
        for (int left = count, step; left > 0; left -= step) {
            while (runLeft == 0) {
                nextRun();
            }
            step = (int) Math.min(runLeft, left);
            if (!packed) {
                reached += repeatedValue >= threshold ? step : 0;
            } else if (threshold == 0) {
                bitPosition += (long) step * width;
                reached += step;
            } else if (width == 1 && threshold == 1) {
                step = Math.min(step, Long.SIZE - Byte.SIZE);
                reached += Long.bitCount(take(step) & ((1L << step) - 1));
            } else {
                for (int i = 0; i < step; i++) {
                    reached += ((int) take(width) & mask) >= threshold ? 1 : 0;
                }
            }
            runLeft -= step;
        }
        return reached;
    }

    private void unpack(int[] out, int from, int to) {
        int at = from;
        if (width < Byte.SIZE) {
            for (; at + GROUP <= to; at += GROUP) {
                long group = take(GROUP * width);
                for (int i = 0; i < GROUP; i++) {
                    out[at + i] = (int) (group >>> (i * width)) & mask;
                }
            }
        }
        for (; at < to; at++) {
            out[at] = (int) take(width) & mask;
        }
    }

    /** Returns the next 57 bits or more, and consumes some of them. */
    private long take(int bits) {
        long word = LittleEndian.getLong(in.bytes, (int) (bitPosition >>> 3)) >>> (bitPosition & 7);
        bitPosition += bits;
        return word;
    }

    private static int countReached(int[] values, int from, int to, int threshold) {
        int below = 0;
        for (int i = from; i < to; i++) {
            below += (values[i] - threshold) >>> 31;
        }
        return to - from - below;
    }

    private void nextRun() {
        long header = in.readVarLong();
        UnreadableFile.check(header >>> Integer.SIZE == 0, "a run is too long");
        if ((header & 1) == 1) {
            startPacked(header >>> 1);
        } else {
            int length = (width + 7) / 8;
            packed = false;
            runLeft = header >>> 1;
            repeatedValue =
                    (int) LittleEndian.get(in.bytes, in.take(length), length) & Integer.MAX_VALUE;
        }
    }

    /** Some writers leave out the padding of the last group. */
    private void startPacked(long groups) {
        long length = Math.min(groups * width, in.remaining());
        packed = true;
        runLeft = width == 0 ? groups * GROUP : length * 8 / width;
        bitPosition = in.take(length) * 8L;
    }
}
