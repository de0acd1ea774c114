package io.deltaj.parquet.read.file;

import io.deltaj.common.Internal;

import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.PageLocation;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.List;

/**
 * The data pages of a column chunk, which tile its rows and the bytes after its dictionary. Rows
 * count from the start of the row group. The page after the last one starts where the chunk ends.
 */
@Internal
public final class PageLocations {
    private final long chunkStart;
    private final long[] offsets;
    private final long[] firstRows;

    private PageLocations(long chunkStart, long[] offsets, long[] firstRows) {
        this.chunkStart = chunkStart;
        this.offsets = offsets;
        this.firstRows = firstRows;
    }

    /** Returns null unless the pages fit the chunk. */
    static @Nullable PageLocations of(List<PageLocation> pages, ColumnMetaData chunk, long rows) {
        long start = CheckedFooter.startOf(chunk);
        long[] offsets = new long[pages.size() + 1];
        long[] firstRows = new long[pages.size() + 1];
        offsets[pages.size()] = start + chunk.total_compressed_size;
        firstRows[pages.size()] = rows;
        for (int i = pages.size() - 1; i >= 0; i--) {
            PageLocation page = pages.get(i);
            offsets[i] = page.offset;
            firstRows[i] = page.first_row_index;
            if (page.compressed_page_size <= 0
                    || offsets[i] != offsets[i + 1] - page.compressed_page_size
                    || firstRows[i] >= firstRows[i + 1]) {
                return null;
            }
        }
        return firstRows[0] == 0 && offsets[0] >= start
                ? new PageLocations(start, offsets, firstRows)
                : null;
    }

    public int count() {
        return offsets.length - 1;
    }

    public long offset(int page) {
        return offsets[page];
    }

    public long firstRow(int page) {
        return firstRows[page];
    }

    public long rowCount(int page) {
        return firstRows[page + 1] - firstRows[page];
    }

    public int pageOf(long row) {
        int found = Arrays.binarySearch(firstRows, row);
        return found >= 0 ? found : -found - 2;
    }

    public boolean hasDictionary() {
        return offsets[0] > chunkStart;
    }
}
