package io.deltaj.parquet.write;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.LittleEndian;

import java.util.Arrays;

/** The levels of the open page. While all are the highest level, they are only counted. */
final class LevelEncoder {
    private final int maxLevel;
    private final IntSink levels = new IntSink();
    private int trailingMax;

    LevelEncoder(int maxLevel) {
        this.maxLevel = maxLevel;
    }

    void addMax(int count) {
        trailingMax += count;
    }

    void add(int[] source, int count) {
        int at = extend(count);
        System.arraycopy(source, 0, levels.values, at, count);
    }

    /** Adds the definition levels of {@link Slots#rows()}. */
    void addDefinitions(int[] rows, int count) {
        int at = extend(count);
        int[] target = levels.values;
        for (int i = 0; i < count; i++) {
            int absent = rows[i] >> 31;
            target[at + i] = (~rows[i] & absent) | (maxLevel & ~absent);
        }
    }

    private int extend(int count) {
        int from = levels.extend(trailingMax + count);
        int at = from + trailingMax;
        Arrays.fill(levels.values, from, at, maxLevel);
        trailingMax = 0;
        return at;
    }

    /** Writes the levels with a length prefix, as in a version 1 page, and clears them. */
    void drainTo(ByteSink out) {
        if (maxLevel > 0) {
            int width = HybridEncoder.bitWidth(maxLevel);
            out.writeLittleEndian(0, Integer.BYTES);
            int start = out.size();
            if (levels.size == 0) {
                HybridEncoder.writeRun(maxLevel, trailingMax, width, out);
            } else {
                extend(0);
                HybridEncoder.encode(levels.values, levels.size, width, out);
            }
            LittleEndian.putInt(out.bytes(), start - Integer.BYTES, out.size() - start);
        }
        levels.size = 0;
        trailingMax = 0;
    }

    long encodedSize() {
        return (long) levels.size * HybridEncoder.bitWidth(maxLevel) / Byte.SIZE;
    }

    long memorySize() {
        return levels.memorySize();
    }

    /** Frees the array of a page that has been drained. */
    void release() {
        levels.release();
    }
}
