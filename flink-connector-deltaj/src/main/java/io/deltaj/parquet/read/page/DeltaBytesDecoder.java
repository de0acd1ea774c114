package io.deltaj.parquet.read.page;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;

import org.jspecify.annotations.Nullable;

/**
 * DELTA_LENGTH_BYTE_ARRAY, and DELTA_BYTE_ARRAY, whose values begin with part of the one before.
 */
final class DeltaBytesDecoder implements ValueDecoder {
    private final @Nullable DeltaIntegerDecoder sharedLengths;
    private final DeltaIntegerDecoder lengths;
    private final PageCursor in;
    private final ByteSink value = new ByteSink();

    DeltaBytesDecoder(PageCursor in, boolean sharesPrefixes) {
        this.sharedLengths = sharesPrefixes ? DeltaIntegerDecoder.take(in) : null;
        this.lengths = DeltaIntegerDecoder.take(in);
        this.in = in;
    }

    @Override
    public void read(ColumnVector into, int count) {
        for (int i = 0; i < count; i++) {
            next();
            ((BytesVector) into).append(value.bytes(), 0, value.size());
        }
    }

    @Override
    public void skip(int count) {
        for (int i = 0; i < count; i++) {
            next();
        }
    }

    private void next() {
        int shared = sharedLengths == null ? 0 : (int) sharedLengths.next();
        UnreadableFile.check(
                shared >= 0 && shared <= value.size(), "a prefix is longer than its value");
        int length = (int) lengths.next();
        value.setSize(shared);
        value.write(in.bytes, in.take(length), length);
    }

    @Override
    public @Nullable Lengths peekLengths() {
        if (sharedLengths == null) {
            return null;
        }
        DeltaIntegerDecoder prefixes = new DeltaIntegerDecoder(sharedLengths);
        DeltaIntegerDecoder suffixes = new DeltaIntegerDecoder(lengths);
        return (out, count) -> {
            for (int i = 0; i < count; i++) {
                out[i] = (int) (prefixes.next() + suffixes.next());
            }
        };
    }
}
