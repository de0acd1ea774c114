package io.deltaj.parquet;

import io.deltaj.common.Internal;

import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.PageHeader;
import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.LongStream;
import java.util.zip.CRC32;

/**
 * Checksums of the footer, page headers and column indexes, which Parquet's own checksums do not
 * cover. One flipped bit in a footer can change a timestamp's unit or the bounds used for skipping,
 * and one in a page header can shift a column against the others. Other readers ignore these
 * checksums.
 */
@Internal
public final class MetadataChecksums {
    /** The bytes just before a footer: a mark, whose last byte is a version, and a CRC-32. */
    public static final int FOOTER_PREFIX_LENGTH = Long.BYTES + Integer.BYTES;

    private static final byte[] MARK = {(byte) 0xFF, 'd', 'e', 'l', 't', 'a', 'j', 1};

    /** The key in a column chunk's metadata whose value has four hex digits for each data page. */
    private static final String HEADERS_KEY = "deltaj.h1";

    private static final int DIGITS = 4;

    /** The key whose value is the CRC-32 of the chunk's column index, in hex. */
    private static final String COLUMN_INDEX_KEY = "deltaj.i1";

    private MetadataChecksums() {}

    /** Returns what to write just before a footer. */
    public static byte[] footerPrefix(byte[] bytes, int start, int length) {
        byte[] prefix = Arrays.copyOf(MARK, FOOTER_PREFIX_LENGTH);
        LittleEndian.putInt(prefix, MARK.length, crc(bytes, start, length));
        return prefix;
    }

    /** Tells whether a footer agrees with the checksum before it, or has none. */
    public static boolean isFooterIntact(byte[] bytes, int start, int length) {
        int mark = start - FOOTER_PREFIX_LENGTH;
        return mark < 0
                || !Arrays.equals(MARK, 0, MARK.length, bytes, mark, mark + MARK.length)
                || LittleEndian.getInt(bytes, mark + MARK.length) == crc(bytes, start, length);
    }

    /** Returns the checksum of the header of a version 1 data page, whose own CRC is set. */
    public static String ofHeader(PageHeader header) {
        DataPageHeader page = header.data_page_header;
        byte[] fields =
                ByteBuffer.allocate(5 * Integer.BYTES)
                        .putInt(header.crc)
                        .putInt(page.num_values)
                        .putInt(page.encoding.getValue())
                        .putInt(page.repetition_level_encoding.getValue())
                        .putInt(page.definition_level_encoding.getValue())
                        .array();
        return HexFormat.of().toHexDigits((short) crc(fields, 0, fields.length));
    }

    /** Records the checksums of a chunk's data page headers, joined in order. */
    public static void putHeaders(ColumnMetaData chunk, String checksums) {
        chunk.addToKey_value_metadata(new KeyValue(HEADERS_KEY).setValue(checksums));
    }

    /** Tells whether a data page's header agrees with its checksum, or the chunk has none. */
    public static boolean isHeaderIntact(ColumnMetaData chunk, int page, PageHeader header) {
        String checksums = value(chunk, HEADERS_KEY);
        return checksums == null || checksums.startsWith(ofHeader(header), page * DIGITS);
    }

    /** Records the checksum of a chunk's column index, and of the rows at which its pages start. */
    public static void putColumnIndex(
            ColumnMetaData chunk, ByteBuffer index, LongStream firstRows) {
        chunk.addToKey_value_metadata(
                new KeyValue(COLUMN_INDEX_KEY).setValue(ofColumnIndex(index, firstRows)));
    }

    /** Tells whether a column index agrees with its checksum, or the chunk has none. */
    public static boolean isColumnIndexIntact(
            ColumnMetaData chunk, ByteBuffer index, LongStream firstRows) {
        String checksum = value(chunk, COLUMN_INDEX_KEY);
        return checksum == null || checksum.equals(ofColumnIndex(index, firstRows));
    }

    private static String ofColumnIndex(ByteBuffer index, LongStream firstRows) {
        CRC32 crc = new CRC32();
        crc.update(index);
        firstRows.forEach(row -> crc.update(ByteBuffer.allocate(Long.BYTES).putLong(0, row)));
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }

    private static @Nullable String value(ColumnMetaData chunk, String key) {
        if (chunk.isSetKey_value_metadata()) {
            for (KeyValue entry : chunk.key_value_metadata) {
                if (entry.key.equals(key)) {
                    return entry.value;
                }
            }
        }
        return null;
    }

    private static int crc(byte[] bytes, int start, int length) {
        CRC32 crc = new CRC32();
        crc.update(bytes, start, length);
        return (int) crc.getValue();
    }
}
