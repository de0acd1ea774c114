package io.deltaj.parquet.write;

import io.deltaj.parquet.LittleEndian;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;

import java.util.Arrays;

/** Encodes strings and binaries with a length prefix, and wide decimals at a fixed width. */
final class BytesEncoder extends FallbackEncoder {
    private final Leaf leaf;
    private final int fixedWidth;
    private final int prefix;

    BytesEncoder(Leaf leaf) {
        super(leaf.width() == 0 ? Integer.BYTES : 0);
        this.leaf = leaf;
        this.fixedWidth = leaf.width();
        this.prefix = fixedWidth == 0 ? Integer.BYTES : 0;
    }

    @Override
    void appendValues(ColumnVector vector, Slots present) {
        BytesVector values = (BytesVector) vector;
        if (fixedWidth > 0) {
            appendDecimals(values, present);
            return;
        }
        long bytes = (long) present.count() * prefix;
        for (int i = 0; i < present.count(); i++) {
            bytes += values.length(present.row(i));
        }
        plainBytes += bytes;
        if (usingDictionary) {
            appendIds(values, present);
        } else {
            appendPlain(values, present, plain.reserve(bytes));
        }
    }

    private void appendIds(BytesVector values, Slots present) {
        byte[] data = values.data();
        int at = ids.extend(present.count());
        int[] target = ids.values;
        for (int i = 0; i < present.count(); i++) {
            int row = present.row(i);
            target[at + i] = dictionary.idOf(data, values.start(row), values.length(row));
        }
    }

    private void appendPlain(BytesVector values, Slots present, byte[] target) {
        byte[] data = values.data();
        int at = plain.size();
        for (int i = 0; i < present.count(); i++) {
            int row = present.row(i);
            int length = values.length(row);
            LittleEndian.putInt(target, at, length);
            System.arraycopy(data, values.start(row), target, at + Integer.BYTES, length);
            at += Integer.BYTES + length;
        }
        plain.setSize(at);
    }

    private void appendDecimals(BytesVector values, Slots present) {
        byte[] decimal = new byte[fixedWidth];
        for (int i = 0; i < present.count(); i++) {
            int row = present.row(i);
            resize(values.data(), values.start(row), values.length(row), decimal);
            if (usingDictionary) {
                int at = ids.extend(1);
                ids.values[at] = dictionary.idOf(decimal, 0, fixedWidth);
            } else {
                plain.write(decimal, 0, fixedWidth);
            }
        }
        plainBytes += (long) present.count() * fixedWidth;
    }

    /** Adds or drops leading bytes that only repeat the sign. */
    private void resize(byte[] data, int start, int length, byte[] target) {
        int kept = Math.min(length, fixedWidth);
        int from = start + length - kept;
        byte sign = (byte) (kept == 0 ? 0 : data[from] >> 7);
        for (int at = start; at < from; at++) {
            if (data[at] != sign) {
                throw leaf.tooLarge();
            }
        }
        Arrays.fill(target, 0, fixedWidth - kept, sign);
        System.arraycopy(data, from, target, fixedWidth - kept, kept);
    }

    @Override
    public Bounds takeBounds() {
        if (plainBytes == 0) {
            return Bounds.NONE;
        }
        return usingDictionary ? boundsOfIds() : boundsOfPlain();
    }

    private Bounds boundsOfIds() {
        boolean[] seen = new boolean[dictionary.size()];
        for (int i = 0; i < ids.size; i++) {
            seen[ids.values[i]] = true;
        }
        byte[] entries = dictionary.entries.bytes();
        int min = dictionary.offset(ids.values[0]);
        int max = min;
        for (int id = 0; id < seen.length; id++) {
            if (seen[id]) {
                int at = dictionary.offset(id);
                if (compare(entries, at, max) > 0) {
                    max = at;
                } else if (compare(entries, at, min) < 0) {
                    min = at;
                }
            }
        }
        return new Bounds(copy(entries, min), copy(entries, max), 0);
    }

    private Bounds boundsOfPlain() {
        byte[] page = plain.bytes();
        int min = 0;
        int max = 0;
        for (int at = 0; at < plain.size(); at = end(page, at)) {
            if (compare(page, at, max) > 0) {
                max = at;
            } else if (compare(page, at, min) < 0) {
                min = at;
            }
        }
        return new Bounds(copy(page, min), copy(page, max), 0);
    }

    /** Compares the plain-encoded values that start at two positions. */
    private int compare(byte[] bytes, int a, int b) {
        if (fixedWidth > 0 && bytes[a] != bytes[b]) {
            return Byte.compare(bytes[a], bytes[b]);
        }
        return Arrays.compareUnsigned(
                bytes, a + prefix, end(bytes, a), bytes, b + prefix, end(bytes, b));
    }

    @Override
    int idOfPlain(byte[] bytes, int at) {
        return dictionary.idOf(bytes, at + prefix, end(bytes, at) - at - prefix);
    }

    @Override
    int end(byte[] bytes, int at) {
        return at + (fixedWidth > 0 ? fixedWidth : prefix + LittleEndian.getInt(bytes, at));
    }

    private byte[] copy(byte[] bytes, int at) {
        return Arrays.copyOfRange(bytes, at + prefix, end(bytes, at));
    }
}
