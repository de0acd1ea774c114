package io.deltaj.parquet.write;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.LittleEndian;

import java.util.Arrays;

/** Encodes levels and dictionary ids in Parquet's RLE and bit-packing hybrid. */
final class HybridEncoder {
    private static final int GROUP = 8;

    /** A run interrupts the packed groups at a cost of about this many bits. */
    private static final int RUN_COST_BITS = 32;

    private HybridEncoder() {}

    static int bitWidth(int maxValue) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(maxValue);
    }

    static void encode(int[] values, int count, int width, ByteSink out) {
        int shortestRun = Math.max(GROUP, RUN_COST_BITS / width);
        int pending = 0;
        int at = 0;
        while (at + shortestRun <= count) {
            int end = values[at] == values[at + shortestRun - 1] ? runEnd(values, at, count) : at;
            if (end - at >= shortestRun) {
                writeGroups(values, pending, at, width, out);
                writeRun(values[at], end - at, width, out);
                pending = end;
                at = end;
            } else {
                at += GROUP;
            }
        }
        writeGroups(values, pending, count, width, out);
    }

    private static int runEnd(int[] values, int from, int count) {
        int end = from + 1;
        while (end < count && values[end] == values[from]) {
            end++;
        }
        return end;
    }

    static void writeRun(int value, int length, int width, ByteSink out) {
        out.writeVarInt(length << 1);
        out.writeLittleEndian(value, (width + 7) / 8);
    }

    private static void writeGroups(int[] values, int from, int to, int width, ByteSink out) {
        if (from < to) {
            int groups = (to - from + GROUP - 1) / GROUP;
            out.writeVarInt(groups << 1 | 1);
            pack(values, from, to, width, out);
        }
    }

    /** Packs values lowest bit first, padded with zeros to a whole group. */
    static void pack(int[] values, int from, int to, int width, ByteSink out) {
        int length = (to - from + GROUP - 1) / GROUP * width;
        byte[] bytes = out.reserve((long) length + Long.BYTES);
        int at = out.size();
        int end = at + length;
        long bits = 0;
        int held = 0;
        for (int i = from; i < to; i++) {
            bits |= (long) values[i] << held;
            held += width;
            if (held >= Integer.SIZE) {
                LittleEndian.putInt(bytes, at, (int) bits);
                at += Integer.BYTES;
                bits >>>= Integer.SIZE;
                held -= Integer.SIZE;
            }
        }
        Arrays.fill(bytes, at, end, (byte) 0);
        LittleEndian.putInt(bytes, at, (int) bits);
        out.setSize(end);
    }
}
