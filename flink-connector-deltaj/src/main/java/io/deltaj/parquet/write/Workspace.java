package io.deltaj.parquet.write;

import com.github.luben.zstd.Zstd;

import io.airlift.compress.lz4.Lz4Compressor;
import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.Compression;

import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.xerial.snappy.Snappy;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.zip.CRC32;
import java.util.zip.GZIPOutputStream;

/** The codec and the scratch arrays that all columns of a row group use in turn. */
final class Workspace {
    private static final int ZSTD_LEVEL = 3;
    private static final int GZIP_BUFFER = 8192;

    private final Compression compression;
    private final ByteSink page = new ByteSink();
    private final ByteSink compressed = new ByteSink();
    private final ByteSink header = new ByteSink();
    private long[] numbers = {};

    Workspace(Compression compression) {
        this.compression = compression;
    }

    long[] numbers(int count) {
        if (count > numbers.length) {
            numbers = new long[count];
        }
        return numbers;
    }

    ByteSink emptyPage() {
        page.setSize(0);
        return page;
    }

    CompressionCodec codec() {
        return switch (compression) {
            case NONE -> CompressionCodec.UNCOMPRESSED;
            case SNAPPY -> CompressionCodec.SNAPPY;
            case ZSTD -> CompressionCodec.ZSTD;
            case GZIP -> CompressionCodec.GZIP;
            case LZ4_RAW -> CompressionCodec.LZ4_RAW;
        };
    }

    /** Returns a page as the file holds it, after completing its header with sizes and checksum. */
    byte[] seal(PageHeader pageHeader, ByteSink content) throws IOException {
        ByteSink body = compression == Compression.NONE ? content : compress(content);
        CRC32 checksum = new CRC32();
        checksum.update(body.bytes(), 0, body.size());
        pageHeader
                .setUncompressed_page_size(content.size())
                .setCompressed_page_size(body.size())
                .setCrc((int) checksum.getValue());
        header.setSize(0);
        Util.writePageHeader(pageHeader, header);
        byte[] sealed = Arrays.copyOf(header.toByteArray(), header.size() + body.size());
        System.arraycopy(body.bytes(), 0, sealed, header.size(), body.size());
        return sealed;
    }

    long savedByCompression(ByteSink content) throws IOException {
        return content.size() == 0 ? 0 : Math.max(0, content.size() - compress(content).size());
    }

    private ByteSink compress(ByteSink content) throws IOException {
        byte[] in = content.bytes();
        int length = content.size();
        compressed.setSize(0);
        // Snappy's worst case, which is also above those of zstd and LZ4.
        byte[] out = compressed.reserve(length + length / 6L + 128);
        switch (compression) {
            case SNAPPY -> compressed.setSize(Snappy.compress(in, 0, length, out, 0));
            case ZSTD ->
                    compressed.setSize(
                            (int)
                                    Zstd.compressByteArray(
                                            out, 0, out.length, in, 0, length, ZSTD_LEVEL));
            case LZ4_RAW ->
                    compressed.setSize(
                            new Lz4Compressor().compress(in, 0, length, out, 0, out.length));
            case GZIP -> {
                try (OutputStream gzip = new GZIPOutputStream(compressed, GZIP_BUFFER)) {
                    gzip.write(in, 0, length);
                }
            }
            case NONE -> compressed.write(in, 0, length);
        }
        return compressed;
    }

    long memorySize() {
        return (long) numbers.length * Long.BYTES
                + page.capacity()
                + compressed.capacity()
                + header.capacity();
    }

    void release() {
        page.release();
        compressed.release();
        numbers = new long[0];
    }
}
