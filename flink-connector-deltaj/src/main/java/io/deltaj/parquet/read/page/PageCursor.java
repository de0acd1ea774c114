package io.deltaj.parquet.read.page;

import io.deltaj.parquet.LittleEndian;
import io.deltaj.parquet.read.file.UnreadableFile;

/**
 * A position in a slice of a page. The array has at least {@link #SLACK} bytes past the slice's
 * end.
 */
final class PageCursor {
    /** Lets a decoder load eight bytes at any position. */
    static final int SLACK = Long.BYTES;

    final byte[] bytes;
    final int end;
    int position;

    PageCursor(byte[] bytes, int start, int end) {
        this.bytes = bytes;
        this.position = start;
        this.end = end;
    }

    PageCursor copy() {
        return new PageCursor(bytes, position, end);
    }

    int remaining() {
        return end - position;
    }

    void require(long length) {
        UnreadableFile.check(
                length >= 0 && length <= remaining(), "a page ends before its values do");
    }

    /** Skips bytes and returns where they start. */
    int take(long length) {
        require(length);
        int start = position;
        position += (int) length;
        return start;
    }

    PageCursor slice(long length) {
        int start = take(length);
        return new PageCursor(bytes, start, position);
    }

    /** Takes a four-byte length and that many bytes. */
    PageCursor prefixedSlice() {
        return slice(LittleEndian.getInt(bytes, take(Integer.BYTES)));
    }

    int readByte() {
        return bytes[take(1)] & 0xFF;
    }

    long readVarLong() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int next = readByte();
            value |= (long) (next & 0x7F) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw UnreadableFile.corrupt("a number in a page does not end");
    }

    long readZigZag() {
        long value = readVarLong();
        return (value >>> 1) ^ -(value & 1);
    }
}
