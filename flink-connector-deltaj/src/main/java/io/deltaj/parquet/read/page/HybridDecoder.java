package io.deltaj.parquet.read.page;

import io.deltaj.parquet.bytes.LittleEndian;
import io.deltaj.parquet.read.file.Unreadable;

import java.util.Arrays;

/** Reads Parquet's mix of repeated runs and bit-packed groups: levels, ids and booleans. */
final class HybridDecoder {
    private final Cursor in;
    private final int width;

    private long runLeft;
    private boolean packed;
    private int repeatedValue;
    private long bitPosition;

    HybridDecoder(Cursor in, int width) {
        Unreadable.check(width <= Integer.SIZE, "a bit width is over 32");
        this.in = in;
        this.width = width;
    }

    /** Returns a decoder of the levels that are not stored because all are zero. */
    static HybridDecoder zeros() {
        HybridDecoder decoder = new HybridDecoder(new Cursor(new byte[0], 0, 0), 0);
        decoder.runLeft = Long.MAX_VALUE;
        return decoder;
    }

    /** Returns a decoder of values that are all packed, without run headers. */
    static HybridDecoder ofPacked(Cursor in, int width) {
        HybridDecoder decoder = new HybridDecoder(in, width);
        decoder.startPacked(Integer.MAX_VALUE);
        return decoder;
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
                reached += unpack(out, from, to, threshold);
            } else {
                Arrays.fill(out, from, to, repeatedValue);
                reached += Integer.compareUnsigned(repeatedValue, threshold) >= 0 ? to - from : 0;
            }
            runLeft -= to - from;
            from = to;
        }
        return reached;
    }

    private int unpack(int[] out, int from, int to, int threshold) {
        byte[] bytes = in.bytes;
        long mask = (1L << width) - 1;
        long below = threshold - 1L;
        long bit = bitPosition;
        int reached = 0;
        for (int i = from; i < to; i++, bit += width) {
            long value = (LittleEndian.getLong(bytes, (int) (bit >>> 3)) >>> (bit & 7)) & mask;
            out[i] = (int) value;
            reached += (int) ((below - value) >>> 63);
        }
        bitPosition = bit;
        return reached;
    }

    private void nextRun() {
        long header = in.readVarLong();
        Unreadable.check(header >>> Integer.SIZE == 0, "a run is too long");
        if ((header & 1) == 1) {
            startPacked(header >>> 1);
        } else {
            int length = (width + 7) / 8;
            packed = false;
            runLeft = header >>> 1;
            repeatedValue = (int) LittleEndian.get(in.bytes, in.take(length), length);
        }
    }

    /** Some writers leave out the padding of the last group. */
    private void startPacked(long groups) {
        long length = Math.min(groups * width, in.remaining());
        packed = true;
        runLeft = width == 0 ? groups * 8 : length * 8 / width;
        bitPosition = in.take(length) * 8L;
    }
}
