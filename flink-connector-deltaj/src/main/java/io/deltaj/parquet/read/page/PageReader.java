package io.deltaj.parquet.read.page;

import io.deltaj.parquet.MetadataChecksums;
import io.deltaj.parquet.read.file.ChunkInput;
import io.deltaj.parquet.read.file.PageLocations;
import io.deltaj.parquet.read.file.StoredField.Nesting;
import io.deltaj.parquet.read.file.UnreadableFile;

import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.zip.CRC32;

/**
 * Iterates over the pages of a column's chunks. It verifies and decompresses each, and splits it
 * into levels and values.
 */
final class PageReader {
    /** A page up to this size is accepted even if its chunk's metadata gives a smaller total. */
    private static final int ALWAYS_ACCEPTED_SIZE = 4 << 20;

    private static final int MAX_PAGE_SIZE = Integer.MAX_VALUE - 32;

    private final PhysicalType type;
    private final Nesting nesting;
    private final ChunkInput input;

    /**
     * True if the caller keeps batches. Their strings point into the pages, so page buffers cannot
     * be reused.
     */
    private final boolean keepPages;

    private ColumnMetaData chunk = new ColumnMetaData();
    private @Nullable PageLocations locations;
    private long slotsLeft;
    private int dataPages;
    private int pageSlots;
    private @Nullable DictionaryDecoder dictionary;
    private byte[] buffer = {};

    HybridDecoder repetition = HybridDecoder.zeros();
    HybridDecoder definition = HybridDecoder.zeros();
    private Encoding encoding = Encoding.PLAIN;
    private PageCursor valueBytes = new PageCursor(buffer, 0, 0);
    private @Nullable ValueDecoder values;
    private int bytesPerValue;

    PageReader(PhysicalType type, Nesting nesting, ChunkInput input, boolean keepPages) {
        this.type = type;
        this.nesting = nesting;
        this.input = input;
        this.keepPages = keepPages;
    }

    void startChunk(ColumnMetaData next, @Nullable PageLocations pages) {
        chunk = next;
        locations = pages;
        slotsLeft = next.num_values;
        dataPages = 0;
        dictionary = null;
    }

    boolean hasNext() {
        return locations == null ? slotsLeft != 0 : dataPages < locations.count();
    }

    /** Returns whether {@link #next} may overwrite this array. */
    boolean reuses(byte[] bytes) {
        return bytes == buffer;
    }

    /** Makes a page of the chunk's locations the next one. */
    void jumpTo(int page) {
        dataPages = page;
    }

    /** Returns the number in its chunk of the current data page. */
    int page() {
        return dataPages - 1;
    }

    /**
     * Passes, without decompressing them, the pages that are empty or lie within the next {@code
     * slots} levels. Moves to the page after them, and returns the number of levels passed.
     */
    long next(long slots) throws IOException {
        for (long passed = 0; ; ) {
            PageHeader header = nextDataHeader();
            if (passed + slotsOf(header) > slots) {
                start(header);
                return passed;
            }
            input.skip(header.compressed_page_size);
            passed += slotsOf(header);
        }
    }

    /** Returns the number of levels in the current page. */
    int slots() {
        return pageSlots;
    }

    private PageHeader nextDataHeader() throws IOException {
        UnreadableFile.check(hasNext(), "a column has fewer rows than its row group");
        if (locations != null) {
            if (dictionary == null && locations.hasDictionary()) {
                readDictionary(input.readHeader());
            }
            input.skipTo(locations.offset(dataPages));
        }
        PageHeader header = input.readHeader();
        for (; !isData(header); header = input.readHeader()) {
            if (header.type == PageType.INDEX_PAGE) {
                input.skip(header.compressed_page_size);
            } else {
                readDictionary(header);
            }
        }
        UnreadableFile.check(
                header.type == PageType.DATA_PAGE_V2
                        || MetadataChecksums.isHeaderIntact(chunk, dataPages, header),
                "a page's header fails its checksum");
        int slots = slotsOf(header);
        UnreadableFile.check(
                slots >= 0 && slots <= slotsLeft, "a page has more values than its column");
        slotsLeft -= slots;
        dataPages++;
        return header;
    }

    private static boolean isData(PageHeader header) {
        return (header.type == PageType.DATA_PAGE && header.isSetData_page_header())
                || (header.type == PageType.DATA_PAGE_V2 && header.isSetData_page_header_v2());
    }

    private static int slotsOf(PageHeader header) {
        return header.type == PageType.DATA_PAGE
                ? header.data_page_header.num_values
                : header.data_page_header_v2.num_values;
    }

    private void readDictionary(PageHeader header) throws IOException {
        UnreadableFile.check(
                header.type == PageType.DICTIONARY_PAGE && header.isSetDictionary_page_header(),
                "a page lacks its header");
        PageCursor entries = expand(header, take(header), 0, chunk.codec, true);
        dictionary = new DictionaryDecoder(type, entries, header.dictionary_page_header.num_values);
    }

    private void start(PageHeader header) throws IOException {
        if (header.type == PageType.DATA_PAGE) {
            startVersion1(header, take(header));
        } else {
            startVersion2(header, take(header));
        }
        pageSlots = slotsOf(header);
        values = null;
        bytesPerValue = bytesPerValue(pageSlots);
    }

    /**
     * Returns a size per value that bounds the page's decoded size: the longest value for
     * dictionary and prefix encodings, and the average for pages that store each value in full.
     */
    int bytesPerValue() {
        return bytesPerValue;
    }

    private int bytesPerValue(int slots) {
        if (type.type() != Type.BYTE_ARRAY) {
            return type.width();
        } else if (ValueDecoder.isDictionary(encoding) && dictionary != null) {
            return dictionary.longestEntry();
        }
        return valueBytes.remaining() / (encoding == Encoding.DELTA_BYTE_ARRAY ? 1 : slots);
    }

    /** Made on first use, because a page of nulls may have no bytes at all for its values. */
    ValueDecoder values() {
        if (values == null) {
            values = ValueDecoder.of(encoding, type, valueBytes, dictionary);
        }
        return values;
    }

    /** Consumes and verifies a page's content, and returns where it starts in the input. */
    private int take(PageHeader header) throws IOException {
        int start = input.take(header.compressed_page_size);
        if (header.isSetCrc()) {
            CRC32 checksum = new CRC32();
            checksum.update(input.buffer(), start, header.compressed_page_size);
            UnreadableFile.check(
                    (int) checksum.getValue() == header.crc, "a page fails its checksum");
        }
        return start;
    }

    private void startVersion1(PageHeader header, int start) {
        DataPageHeader page = header.data_page_header;
        encoding = page.encoding;
        valueBytes = expand(header, start, 0, chunk.codec, isKept());
        repetition = levels(page.repetition_level_encoding, nesting.repetition(), page.num_values);
        definition = levels(page.definition_level_encoding, nesting.definition(), page.num_values);
    }

    private HybridDecoder levels(Encoding levelEncoding, int maxLevel, int count) {
        if (maxLevel == 0) {
            return HybridDecoder.zeros();
        } else if (levelEncoding == Encoding.RLE) {
            return levels(valueBytes.prefixedSlice(), maxLevel);
        }
        UnreadableFile.check(
                levelEncoding == Encoding.BIT_PACKED && count >= 0, "levels have a wrong encoding");
        int width = bitWidth(maxLevel);
        PageCursor packed = valueBytes.slice(((long) count * width + 7) / 8);
        return HybridDecoder.ofPacked(lowestBitFirst(packed, (long) count * width, width), width);
    }

    private static HybridDecoder levels(PageCursor in, int maxLevel) {
        return maxLevel == 0 ? HybridDecoder.zeros() : new HybridDecoder(in, bitWidth(maxLevel));
    }

    /** The deprecated BIT_PACKED encoding fills bytes, and writes values, from the highest bit. */
    private static PageCursor lowestBitFirst(PageCursor in, long bits, int width) {
        byte[] turned = new byte[in.remaining() + PageCursor.SLACK];
        for (long from = 0; from < bits; from++) {
            int bit = (in.bytes[in.position + (int) (from >>> 3)] >> (7 - (from & 7))) & 1;
            long to = from + width - 1 - 2 * (from % width);
            turned[(int) (to >>> 3)] |= (byte) (bit << (to & 7));
        }
        return new PageCursor(turned, 0, in.remaining());
    }

    private static int bitWidth(int maxLevel) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(maxLevel);
    }

    private void startVersion2(PageHeader header, int start) {
        DataPageHeaderV2 page = header.data_page_header_v2;
        encoding = page.encoding;
        int levelBytes =
                Math.addExact(
                        page.repetition_levels_byte_length, page.definition_levels_byte_length);
        CompressionCodec codec = page.is_compressed ? chunk.codec : CompressionCodec.UNCOMPRESSED;
        valueBytes = expand(header, start, levelBytes, codec, isKept());
        repetition =
                levels(valueBytes.slice(page.repetition_levels_byte_length), nesting.repetition());
        definition =
                levels(valueBytes.slice(page.definition_levels_byte_length), nesting.definition());
    }

    private boolean isKept() {
        return keepPages && !ValueDecoder.isDictionary(encoding);
    }

    /** Expands a page whose first {@code raw} bytes are not compressed. */
    private PageCursor expand(
            PageHeader header, int start, int raw, CompressionCodec codec, boolean keep) {
        int length = header.compressed_page_size;
        int size = header.uncompressed_page_size;
        long believable =
                Math.max(
                        ALWAYS_ACCEPTED_SIZE,
                        Math.min(MAX_PAGE_SIZE, chunk.total_uncompressed_size));
        UnreadableFile.check(
                raw >= 0
                        && raw <= Math.min(length, size)
                        && size
                                <= Math.min(
                                        believable, (long) length * Decompressor.maxRatio(codec)),
                "a page's size is impossible");
        if (!keep && buffer.length < size + PageCursor.SLACK) {
            buffer = new byte[size + PageCursor.SLACK];
        }
        byte[] page = keep ? new byte[size + PageCursor.SLACK] : buffer;
        System.arraycopy(input.buffer(), start, page, 0, raw);
        new Decompressor(input.buffer(), start + raw, length - raw, page, raw, size - raw)
                .run(codec);
        return new PageCursor(page, 0, size);
    }
}
