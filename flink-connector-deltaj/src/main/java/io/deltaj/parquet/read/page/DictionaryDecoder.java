package io.deltaj.parquet.read.page;

import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import org.apache.parquet.format.Encoding;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;

/** A chunk's dictionary, and the ids of its current page. Bytes stay in the dictionary. */
final class DictionaryDecoder implements ValueDecoder {
    private final ColumnVector dictionary;
    private final int longestEntry;
    private HybridDecoder page = HybridDecoder.zeros();
    private int[] ids = {};

    DictionaryDecoder(PhysicalType type, PageCursor in, int size) {
        this.dictionary = type.newVector();
        in.require(size < 0 ? -1 : size / Byte.SIZE);
        ValueDecoder.of(Encoding.PLAIN, type, in, null).read(dictionary, size);
        this.longestEntry =
                dictionary instanceof BytesVector bytes
                        ? Arrays.stream(bytes.lengths(), 0, size).max().orElse(0)
                        : type.width();
    }

    int longestEntry() {
        return longestEntry;
    }

    @Override
    public @Nullable Lengths peekLengths() {
        if (!(dictionary instanceof BytesVector entries)) {
            return null;
        }
        HybridDecoder unread = page.copy();
        return (out, count) -> {
            readIds(unread, out, count);
            for (int i = 0; i < count; i++) {
                out[i] = entries.length(out[i]);
            }
        };
    }

    private void readIds(HybridDecoder from, int[] out, int count) {
        int unknown = from.read(out, 0, count, dictionary.size());
        UnreadableFile.check(unknown == 0, "a value is not in its dictionary");
    }

    ValueDecoder startPage(PageCursor in) {
        page = new HybridDecoder(in, in.readByte());
        return this;
    }

    @Override
    public void read(ColumnVector into, int count) {
        if (ids.length < count) {
            ids = new int[count];
        }
        readIds(page, ids, count);
        int at = into.size();
        if (into instanceof BytesVector bytes) {
            BytesVector entries = (BytesVector) dictionary;
            bytes.reserveRows(count);
            lookUp(entries.starts(), bytes.starts(), at, count);
            lookUp(entries.lengths(), bytes.lengths(), at, count);
            bytes.appendSlices(entries.data(), count);
        } else if (into instanceof LongVector longs) {
            lookUp(((LongVector) dictionary).values(), longs.extend(count), at, count);
        } else if (into instanceof IntVector ints) {
            lookUp(((IntVector) dictionary).values(), ints.extend(count), at, count);
        } else if (into instanceof DoubleVector doubles) {
            lookUp(((DoubleVector) dictionary).values(), doubles.extend(count), at, count);
        } else if (into instanceof FloatVector floats) {
            lookUp(((FloatVector) dictionary).values(), floats.extend(count), at, count);
        } else {
            for (int i = 0; i < count; i++) {
                ((BooleanVector) into).append(((BooleanVector) dictionary).get(ids[i]));
            }
        }
    }

    @Override
    public void skip(int count) {
        page.skip(count, 0);
    }

    private void lookUp(int[] entries, int[] out, int at, int count) {
        for (int i = 0; i < count; i++) {
            out[at + i] = entries[ids[i]];
        }
    }

    private void lookUp(long[] entries, long[] out, int at, int count) {
        for (int i = 0; i < count; i++) {
            out[at + i] = entries[ids[i]];
        }
    }

    private void lookUp(float[] entries, float[] out, int at, int count) {
        for (int i = 0; i < count; i++) {
            out[at + i] = entries[ids[i]];
        }
    }

    private void lookUp(double[] entries, double[] out, int at, int count) {
        for (int i = 0; i < count; i++) {
            out[at + i] = entries[ids[i]];
        }
    }
}
