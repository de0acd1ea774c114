package io.deltaj.flink.data.key;

import io.deltaj.parquet.LittleEndian;

/**
 * A value's place in the order of its column, as unsigned words that are followed by endless zeros.
 * A greater value never has a smaller ordinal. Long strings that begin alike share one.
 */
final class Ordinal {
    /** Twice what Parquet's page indexes keep of a string. */
    static final int MAX_BYTES = 128;

    static final int MAX_WORDS = MAX_BYTES / Long.BYTES;

    /** The words from {@link #width} on are zero. */
    final long[] words = new long[MAX_WORDS];

    private int width;

    /** Returns the number of words in use, which is 0 if the place is unknown. */
    int width() {
        return width;
    }

    void setUnknown() {
        resize(0);
    }

    void set(long signed) {
        resize(1);
        words[0] = signed ^ Long.MIN_VALUE;
    }

    void set(long signedHigh, long unsignedLow) {
        resize(2);
        words[0] = signedHigh ^ Long.MIN_VALUE;
        words[1] = unsignedLow;
    }

    /** The width includes a zero after the bytes, which sets them apart from longer ones. */
    void setBytes(byte[] bytes, int start, int length) {
        int whole = Math.min(length / Long.BYTES, MAX_WORDS);
        resize(Math.min(whole + 1, MAX_WORDS));
        for (int i = 0; i < whole; i++) {
            words[i] = Long.reverseBytes(LittleEndian.getLong(bytes, start + i * Long.BYTES));
        }
        if (whole < MAX_WORDS) {
            long rest = LittleEndian.get(bytes, start + whole * Long.BYTES, length % Long.BYTES);
            words[whole] = Long.reverseBytes(rest);
        }
    }

    private void resize(int newWidth) {
        for (int i = newWidth; i < width; i++) {
            words[i] = 0;
        }
        width = newWidth;
    }

    /** Compares the first {@code width} words of two ordinals that lie in arrays. */
    static int compare(long[] left, int leftAt, long[] right, int rightAt, int width) {
        for (int i = 0; i < width; i++) {
            if (left[leftAt + i] != right[rightAt + i]) {
                return Long.compareUnsigned(left[leftAt + i], right[rightAt + i]);
            }
        }
        return 0;
    }
}
