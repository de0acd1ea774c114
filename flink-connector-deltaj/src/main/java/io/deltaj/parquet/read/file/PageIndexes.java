package io.deltaj.parquet.read.file;

import io.deltaj.common.Internal;
import io.deltaj.parquet.MetadataChecksums;
import io.deltaj.storage.InputFile;

import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.OffsetIndex;
import org.jspecify.annotations.Nullable;

import shaded.parquet.org.apache.thrift.TBase;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The page indexes of some columns of some row groups, fetched in one read. A file is complete
 * without them, so one that is garbled or contradicts the footer counts as absent.
 */
@Internal
public final class PageIndexes {
    private static final int MAX_LENGTH = 64 << 20;

    /**
     * The writers that are known to end a page only between rows, as Parquet demands of a chunk
     * with an offset index. Some others, such as parquet-rs until mid-2023, let a list run on into
     * the next page. A reader that skips that page cannot see this, and would cut the list short.
     */
    private static final Pattern KEEP_ROWS_WHOLE = Pattern.compile("(deltaj|parquet-mr) version ");

    private final byte[] bytes;
    private final long start;
    private final boolean rowsAreWhole;

    private PageIndexes(CheckedFooter footer, byte[] bytes, long start) {
        this.rowsAreWhole =
                KEEP_ROWS_WHOLE.matcher(String.valueOf(footer.metadata().created_by)).lookingAt();
        this.bytes = bytes;
        this.start = start;
    }

    /** Fetches the chunks' offset indexes, and their column indexes too if {@code withBounds}. */
    public static PageIndexes read(
            InputFile file, CheckedFooter footer, List<ColumnChunk> chunks, boolean withBounds)
            throws IOException {
        long fileEnd = footer.tailStart() + footer.tail().length;
        long start = fileEnd;
        long end = 0;
        for (ColumnChunk chunk : chunks) {
            if (lies(chunk.offset_index_offset, chunk.offset_index_length, 1, fileEnd)) {
                start = Math.min(start, chunk.offset_index_offset);
                end = Math.max(end, chunk.offset_index_offset + chunk.offset_index_length);
            }
            if (withBounds
                    && lies(chunk.column_index_offset, chunk.column_index_length, 1, fileEnd)) {
                start = Math.min(start, chunk.column_index_offset);
                end = Math.max(end, chunk.column_index_offset + chunk.column_index_length);
            }
        }
        if (start >= footer.tailStart() || end - start > MAX_LENGTH) {
            return new PageIndexes(footer, footer.tail(), footer.tailStart());
        }
        byte[] bytes = new byte[(int) (end - start)];
        file.readFully(start, bytes, 0, bytes.length);
        return new PageIndexes(footer, bytes, start);
    }

    private static boolean lies(long offset, int length, long from, long to) {
        return length > 0 && offset >= from && offset <= to - length;
    }

    /** Returns where the pages of a group's column lie, or null if the file does not tell. */
    public @Nullable PageLocations locations(CheckedFooter.Group group, int column) {
        ColumnChunk chunk = group.columns().get(column);
        if (!rowsAreWhole && chunk.meta_data.num_values > group.rowCount()) {
            return null;
        }
        OffsetIndex index = new OffsetIndex();
        return parse(index, chunk.offset_index_offset, chunk.offset_index_length)
                ? PageLocations.of(index.page_locations, chunk.meta_data, group.rowCount())
                : null;
    }

    /** Returns the bounds of a chunk's pages, or null if the file does not tell. */
    public @Nullable ColumnIndex bounds(ColumnChunk chunk, PageLocations pages) {
        int pageCount = pages.count();
        ColumnIndex index = new ColumnIndex();
        return parse(index, chunk.column_index_offset, chunk.column_index_length)
                        && MetadataChecksums.isColumnIndexIntact(
                                chunk.meta_data,
                                ByteBuffer.wrap(
                                        bytes,
                                        (int) (chunk.column_index_offset - start),
                                        chunk.column_index_length),
                                IntStream.range(0, pageCount).mapToLong(pages::firstRow))
                        && index.getNull_pagesSize() == pageCount
                        && index.getMin_valuesSize() == pageCount
                        && index.getMax_valuesSize() == pageCount
                        && (!index.isSetNull_counts() || index.getNull_countsSize() == pageCount)
                ? index
                : null;
    }

    private boolean parse(TBase<?, ?> index, long offset, int length) {
        if (!lies(offset, length, start, start + bytes.length)) {
            return false;
        }
        try {
            Thrift.parse(index, bytes, (int) (offset - start), length);
            return true;
        } catch (UnreadableFile garbled) {
            return false;
        }
    }
}
