package io.deltaj.parquet.write;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.MetadataChecksums;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.storage.OutputFile;

import org.apache.parquet.format.BoundaryOrder;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageEncodingStats;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** One column of one row group: an open page, and sealed pages that wait for the group's end. */
final class ChunkWriter {
    /**
     * A soft limit on the values in a page. A page can exceed it, because pages end only between
     * records.
     */
    private static final int PAGE_SLOTS = 20_000;

    private static final int CHUNK_OVERHEAD = 640;
    private static final int PAGE_OVERHEAD = 256;

    private record Page(
            byte[] bytes, long firstRow, int slots, int nulls, @Nullable StoredBounds bounds) {}

    private final Leaf leaf;
    private final Workspace workspace;
    private final LevelEncoder repetition;
    private final LevelEncoder definition;
    private final ValueEncoder values;
    private final List<Page> pages = new ArrayList<>();
    private final Map<Encoding, Integer> pagesByEncoding = new EnumMap<>(Encoding.class);

    private final StringBuilder headerChecksums = new StringBuilder();
    private long pageFirstRow;
    private int pageSlots;
    private int pageNulls;
    private long sealedBytes;
    private long uncompressedBytes;
    private Bounds bounds = Bounds.NONE;

    /** The compression ratio of the open page and the dictionary, or 0 until it is measured. */
    private double measuredRatio;

    ChunkWriter(Leaf leaf, Workspace workspace) {
        this.leaf = leaf;
        this.workspace = workspace;
        this.repetition = new LevelEncoder(leaf.maxRepetition());
        this.definition = new LevelEncoder(leaf.maxDefinition());
        this.values =
                switch (leaf.physicalType()) {
                    case BOOLEAN -> new BooleanEncoder();
                    case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> new BytesEncoder(leaf);
                    default -> new NumberEncoder(leaf, workspace);
                };
    }

    /** Adds the slots of whole records. */
    void append(ColumnVector vector, Slots slots) {
        int[] levels = slots.repetition();
        if (levels != null) {
            repetition.add(levels, slots.count());
        }
        int[] rows = slots.rows();
        Slots present = slots;
        if (rows == null) {
            definition.addMax(slots.count());
        } else {
            definition.addDefinitions(rows, slots.count());
            present = present(rows, slots.count());
        }
        values.append(vector, present);
        pageSlots += slots.count();
        pageNulls += slots.count() - present.count();
    }

    private static Slots present(int[] rows, int count) {
        int[] kept = new int[count];
        int size = 0;
        for (int i = 0; i < count; i++) {
            kept[size] = rows[i];
            size += ~rows[i] >>> 31;
        }
        return new Slots(size, 0, kept, null);
    }

    boolean isPageFull() {
        return pageSlots >= PAGE_SLOTS || values.isPageFull();
    }

    /** Seals the open page, if there is one, when the row group has this many rows. */
    void endPage(long groupRows) throws IOException {
        if (pageSlots == 0) {
            return;
        }
        Bounds pageBounds = values.takeBounds();
        ByteSink content = workspace.emptyPage();
        repetition.drainTo(content);
        definition.drainTo(content);
        Encoding encoding = values.drainTo(content);
        PageHeader header = new PageHeader().setType(PageType.DATA_PAGE);
        header.setData_page_header(
                new DataPageHeader(pageSlots, encoding, Encoding.RLE, Encoding.RLE));
        StoredBounds stored = StoredBounds.of(leaf, pageBounds, StoredBounds.INDEX_LENGTH);
        pages.add(new Page(seal(header, content), pageFirstRow, pageSlots, pageNulls, stored));
        headerChecksums.append(MetadataChecksums.ofHeader(header));
        pagesByEncoding.merge(encoding, 1, Integer::sum);
        bounds = bounds.merge(pageBounds, leaf.type());
        pageFirstRow = groupRows;
        pageSlots = 0;
        pageNulls = 0;
    }

    /** Seals the open page and frees the arrays that the next one would reuse. */
    void shrink(long groupRows) throws IOException {
        endPage(groupRows);
        values.release();
        definition.release();
        repetition.release();
    }

    private byte[] seal(PageHeader header, ByteSink content) throws IOException {
        byte[] sealed = workspace.seal(header, content);
        sealedBytes += sealed.length;
        uncompressedBytes += (long) sealed.length - header.compressed_page_size + content.size();
        return sealed;
    }

    int pageCount() {
        return pages.size();
    }

    /** Returns the range of the sealed pages. */
    Bounds bounds() {
        return bounds;
    }

    /** Writes the dictionary and the sealed pages. The writer cannot be used afterwards. */
    WrittenChunk writeTo(OutputFile out, boolean indexed) throws IOException {
        ColumnMetaData metadata = new ColumnMetaData();
        Dictionary dictionary = values.usedDictionary();
        if (dictionary != null) {
            PageHeader header = new PageHeader().setType(PageType.DICTIONARY_PAGE);
            header.setDictionary_page_header(
                    new DictionaryPageHeader(dictionary.size(), FallbackEncoder.DICTIONARY));
            metadata.setDictionary_page_offset(out.position());
            metadata.addToEncoding_stats(
                    new PageEncodingStats(PageType.DICTIONARY_PAGE, FallbackEncoder.DICTIONARY, 1));
            out.write(seal(header, dictionary.entries));
        }
        metadata.setData_page_offset(out.position());
        OffsetIndex offsets = new OffsetIndex();
        for (Page page : pages) {
            offsets.addToPage_locations(
                    new PageLocation(out.position(), page.bytes.length, page.firstRow));
            out.write(page.bytes);
        }
        describe(metadata);
        ByteSink offsetIndex = new ByteSink();
        ByteSink columnIndex = new ByteSink();
        if (indexed) {
            Util.writeOffsetIndex(offsets, offsetIndex);
            writeColumnIndex(columnIndex);
        }
        if (columnIndex.size() > 0) {
            MetadataChecksums.putColumnIndex(
                    metadata,
                    ByteBuffer.wrap(columnIndex.toByteArray()),
                    pages.stream().mapToLong(Page::firstRow));
        }
        return new WrittenChunk(
                new ColumnChunk(0).setMeta_data(metadata),
                columnIndex.toByteArray(),
                offsetIndex.toByteArray());
    }

    private void describe(ColumnMetaData metadata) {
        long slots = 0;
        long nulls = 0;
        for (Page page : pages) {
            slots += page.slots;
            nulls += page.nulls;
        }
        metadata.setType(leaf.physicalType())
                .setPath_in_schema(leaf.path())
                .setCodec(workspace.codec())
                .setNum_values(slots)
                .setTotal_uncompressed_size(uncompressedBytes)
                .setTotal_compressed_size(sealedBytes)
                .setStatistics(StoredBounds.statistics(leaf, bounds, nulls))
                .addToEncodings(Encoding.RLE);
        MetadataChecksums.putHeaders(metadata, headerChecksums.toString());
        pagesByEncoding.forEach(
                (encoding, count) -> {
                    metadata.addToEncodings(encoding);
                    metadata.addToEncoding_stats(
                            new PageEncodingStats(PageType.DATA_PAGE, encoding, count));
                });
    }

    private void writeColumnIndex(ByteSink out) throws IOException {
        ColumnIndex index = new ColumnIndex().setBoundary_order(BoundaryOrder.UNORDERED);
        for (Page page : pages) {
            StoredBounds stored = page.bounds;
            if (stored == null && page.nulls < page.slots) {
                return;
            }
            index.addToNull_pages(stored == null);
            index.addToNull_counts(page.nulls);
            index.addToMin_values(ByteBuffer.wrap(stored == null ? new byte[0] : stored.min()));
            index.addToMax_values(ByteBuffer.wrap(stored == null ? new byte[0] : stored.max()));
        }
        Util.writeColumnIndex(index, out);
    }

    /**
     * Improves {@link #estimatedSize} by a trial compression of the open page and the dictionary.
     */
    void measureCompression() throws IOException {
        long encoded = values.encodedSize();
        if (encoded > 0) {
            measuredRatio = 1 - (double) values.savedByCompression(workspace) / encoded;
        }
    }

    /** Returns about how many bytes the chunk will take in the file. */
    long estimatedSize() {
        double sealedRatio = pages.isEmpty() ? 1 : (double) sealedBytes / uncompressedBytes;
        double ratio = measuredRatio > 0 ? measuredRatio : sealedRatio;
        long open = values.encodedSize() + definition.encodedSize() + repetition.encodedSize();
        return sealedBytes + (long) (open * ratio);
    }

    long memorySize() {
        return CHUNK_OVERHEAD
                + sealedBytes
                + (long) pages.size() * PAGE_OVERHEAD
                + bounds.memorySize()
                + values.memorySize()
                + definition.memorySize()
                + repetition.memorySize();
    }
}
