package io.deltaj.parquet.read.file;

import io.deltaj.common.Internal;
import io.deltaj.parquet.read.file.ChunkInput.Span;
import io.deltaj.storage.InputFile;

import org.apache.parquet.format.ColumnMetaData;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Fetches the requested chunks or pages of a row group in few reads. Small nearby ones are fetched
 * together, and large ones in pieces.
 */
@Internal
public final class RowGroupFetcher {
    private static final int LOCAL_READ = 1 << 20;
    private static final int REMOTE_READ = 8 << 20;

    /** Reading across a gap of up to this fraction of a read is cheaper than a separate read. */
    private static final int GAP_DIVISOR = 16;

    /**
     * Reading only some pages splits one read into many, so a store's latency counts for more: it
     * could send about this much in the time that a request takes.
     */
    private static final int REMOTE_PAGE_GAP = 2 << 20;

    private static final int LOCAL_PAGE_GAP = 16 << 10;

    private final InputFile file;
    private final CheckedFooter stored;
    private final int bytesPerRead;
    private final int pageGap;
    private final List<Span> requests = new ArrayList<>();
    private boolean skipsPages;

    public RowGroupFetcher(InputFile file, CheckedFooter stored) {
        this.file = file;
        this.stored = stored;
        boolean local = file.location().scheme().equals("file");
        this.bytesPerRead = local ? LOCAL_READ : REMOTE_READ;
        this.pageGap = local ? LOCAL_PAGE_GAP : REMOTE_PAGE_GAP;
    }

    /**
     * Registers a chunk, or only its dictionary and the given pages. {@code input} can be read once
     * {@link #fetch} has returned.
     */
    public void request(ColumnMetaData chunk, @Nullable WantedPages pages, ChunkInput input) {
        long start = CheckedFooter.startOf(chunk);
        List<Span> spans =
                pages == null
                        ? List.of(new Span(start, start + chunk.total_compressed_size))
                        : spans(start, pages);
        long length = spans.stream().mapToLong(span -> span.end - span.start).sum();
        skipsPages |= length < chunk.total_compressed_size;
        for (Span span : spans) {
            if (span.start >= stored.tailStart()) {
                span.holdIn(stored.tail(), stored.tailStart());
            } else if (length <= bytesPerRead) {
                requests.add(span);
            }
        }
        input.start(spans, bytesPerRead);
    }

    private List<Span> spans(long chunkStart, WantedPages pages) {
        PageLocations locations = pages.locations();
        List<Span> spans = new ArrayList<>();
        long start = chunkStart;
        long end = locations.offset(0);
        for (int page = 0; page < locations.count(); page++) {
            if (!pages.contains(page)) {
                continue;
            }
            if (end == chunkStart) {
                start = locations.offset(page);
            } else if (locations.offset(page) - end > pageGap) {
                spans.add(new Span(start, end));
                start = locations.offset(page);
            }
            end = locations.offset(page + 1);
        }
        spans.add(new Span(start, end));
        return spans;
    }

    public void fetch() throws IOException {
        int gap = skipsPages ? pageGap : bytesPerRead / GAP_DIVISOR;
        requests.sort(Comparator.comparingLong(span -> span.start));
        for (int first = 0, next = 0; first < requests.size(); first = next) {
            long start = requests.get(first).start;
            long end = start;
            while (next < requests.size()
                    && requests.get(next).start - end <= gap
                    && requests.get(next).end - start <= bytesPerRead) {
                end = Math.max(end, requests.get(next++).end);
            }
            byte[] bytes = new byte[(int) (end - start)];
            file.readFully(start, bytes, 0, bytes.length);
            requests.subList(first, next).forEach(span -> span.holdIn(bytes, start));
        }
        requests.clear();
        skipsPages = false;
    }
}
