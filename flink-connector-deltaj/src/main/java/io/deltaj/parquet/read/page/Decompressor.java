package io.deltaj.parquet.read.page;

import com.github.luben.zstd.Zstd;

import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.lzo.LzoDecompressor;
import io.deltaj.parquet.read.file.UnreadableFile;

import org.apache.parquet.format.CompressionCodec;
import org.xerial.snappy.Snappy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;

/** Expands {@code length} bytes of {@code in} to exactly {@code size} bytes of {@code out}. */
record Decompressor(byte[] in, int start, int length, byte[] out, int at, int size) {
    private static final int GZIP_BUFFER = 8192;

    /** Returns the highest compression ratio that the codec can reach. */
    static int maxRatio(CompressionCodec codec) {
        return switch (codec) {
            case UNCOMPRESSED -> 1;
            case SNAPPY -> 32;
            case LZ4, LZ4_RAW, LZO -> 256;
            case GZIP -> 1032;
            case ZSTD, BROTLI -> 1 << 16;
        };
    }

    void run(CompressionCodec codec) {
        long produced;
        try {
            produced = size == 0 ? 0 : expand(codec);
        } catch (UnreadableFile e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            throw UnreadableFile.corrupt("a page is not valid " + codec, e);
        }
        UnreadableFile.check(produced == size, "a page does not expand to its stated size");
    }

    private long expand(CompressionCodec codec) throws IOException {
        return switch (codec) {
            case UNCOMPRESSED -> copy();
            case SNAPPY -> snappy();
            case ZSTD -> Zstd.decompressByteArray(out, at, size, in, start, length);
            case GZIP -> gzip();
            case LZ4_RAW -> rawLz4();
            case LZ4 -> looksFramed() ? framed(new Lz4Decompressor()) : rawLz4();
            case LZO -> framed(new LzoDecompressor());
            case BROTLI ->
                    throw UnreadableFile.refused(
                            "deltaj has no brotli codec. Rewrite the table with zstd, snappy or"
                                    + " gzip.");
        };
    }

    private int copy() {
        System.arraycopy(in, start, out, at, Math.min(length, size));
        return length;
    }

    /**
     * Checks the size first, because Snappy's native code trusts the size in the data and would
     * write past the array.
     */
    private int snappy() throws IOException {
        int stated = Snappy.uncompressedLength(in, start, length);
        return stated == size ? Snappy.uncompress(in, start, length, out, at) : stated;
    }

    private int gzip() throws IOException {
        try (InputStream gzip =
                new GZIPInputStream(new ByteArrayInputStream(in, start, length), GZIP_BUFFER)) {
            int read = gzip.readNBytes(out, at, size);
            return gzip.read() < 0 ? read : -1;
        }
    }

    private int rawLz4() {
        return new Lz4Decompressor().decompress(in, start, length, out, at, size);
    }

    /** Under the name LZ4, Hadoop wrote framed blocks and early Arrow a raw one. */
    private boolean looksFramed() {
        ByteBuffer frame = ByteBuffer.wrap(in, start, length);
        return length >= 2 * Integer.BYTES
                && Integer.compareUnsigned(frame.getInt(), size) <= 0
                && Integer.compareUnsigned(frame.getInt(), frame.remaining()) <= 0;
    }

    /** Hadoop's framing: blocks of a total size and then pieces, each behind its own length. */
    private int framed(io.airlift.compress.Decompressor codec) {
        ByteBuffer frames = ByteBuffer.wrap(in, start, length);
        int done = 0;
        while (frames.hasRemaining()) {
            for (long blockEnd = (long) done + frames.getInt(); done < blockEnd; ) {
                int piece = frames.getInt();
                int from = frames.position();
                UnreadableFile.check(
                        piece > 0 && piece <= frames.remaining(), "a block overruns its page");
                frames.position(from + piece);
                done += codec.decompress(in, from, piece, out, at + done, size - done);
            }
        }
        return done;
    }
}
