package io.deltaj.parquet.read.page;

import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.ColumnVector;

import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** The values of one page. */
interface ValueDecoder {

    /** Appends the next values to a vector of the column's physical type. */
    void read(ColumnVector into, int count);

    void skip(int count);

    /** The lengths of a page's values, in order. */
    interface Lengths {
        void read(int[] out, int count);
    }

    /**
     * Returns the lengths of the values that are still unread, without consuming them. Only
     * encodings whose values can be far larger than their page give them; the others return null.
     */
    default @Nullable Lengths peekLengths() {
        return null;
    }

    static ValueDecoder of(
            Encoding encoding,
            PhysicalType type,
            PageCursor in,
            @Nullable DictionaryDecoder dictionary) {
        Type stored = type.type();
        boolean integer = stored == Type.INT32 || stored == Type.INT64;
        boolean bytes = stored == Type.BYTE_ARRAY || stored == Type.FIXED_LEN_BYTE_ARRAY;
        if (isDictionary(encoding) && dictionary != null) {
            return dictionary.startPage(in);
        } else if (stored == Type.BOOLEAN && encoding == Encoding.PLAIN) {
            return new BooleanDecoder(HybridDecoder.ofPacked(in, 1));
        } else if (stored == Type.BOOLEAN && encoding == Encoding.RLE) {
            return new BooleanDecoder(new HybridDecoder(in.prefixedSlice(), 1));
        } else if (encoding == Encoding.PLAIN) {
            return new PlainDecoder(type, in);
        } else if (encoding == Encoding.DELTA_BINARY_PACKED && integer) {
            return new DeltaIntegerDecoder(in);
        } else if (encoding == Encoding.DELTA_LENGTH_BYTE_ARRAY && bytes) {
            return new DeltaBytesDecoder(in, false);
        } else if (encoding == Encoding.DELTA_BYTE_ARRAY && bytes) {
            return new DeltaBytesDecoder(in, true);
        } else if (encoding == Encoding.BYTE_STREAM_SPLIT && type.width() > 0) {
            return new PlainDecoder(type, joinStreams(in, type.width()));
        }
        throw UnreadableFile.corrupt(
                "a page of " + stored + " values cannot be in " + encoding + " here");
    }

    static boolean isDictionary(Encoding encoding) {
        return encoding == Encoding.PLAIN_DICTIONARY || encoding == Encoding.RLE_DICTIONARY;
    }

    /**
     * Decodes BYTE_STREAM_SPLIT, which has one stream for each byte of a value, into plain values.
     */
    private static PageCursor joinStreams(PageCursor in, int width) {
        UnreadableFile.check(in.remaining() % width == 0, "split byte streams differ in length");
        int count = in.remaining() / width;
        byte[] plain = new byte[in.remaining() + PageCursor.SLACK];
        for (int stream = 0; count > 0 && stream < width; stream++) {
            int start = in.take(count);
            for (int i = 0; i < count; i++) {
                plain[i * width + stream] = in.bytes[start + i];
            }
        }
        return new PageCursor(plain, 0, count * width);
    }
}
