package io.deltaj.parquet.read.file;

import io.deltaj.common.Internal;
import io.deltaj.storage.InputFile;

import org.apache.parquet.format.ColumnMetaData;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Fetches the requested column chunks of a row group in few reads. Small adjacent chunks are
 * fetched together, and large ones in pieces.
 */
@Internal
public final class RowGroupFetcher {
    private static final int LOCAL_READ = 1 << 20;
    private static final int REMOTE_READ = 8 << 20;

    /** Reading across a gap of up to this fraction of a read is cheaper than a separate read. */
    private static final int GAP_DIVISOR = 16;

    private record Request(long start, long end, ChunkInput input) {}

    private final InputFile file;
    private final CheckedFooter stored;
    private final int bytesPerRead;
    private final List<Request> requests = new ArrayList<>();

    public RowGroupFetcher(InputFile file, CheckedFooter stored) {
        this.file = file;
        this.stored = stored;
        this.bytesPerRead = file.location().scheme().equals("file") ? LOCAL_READ : REMOTE_READ;
    }

    /** Registers a chunk. {@code input} points to it once {@link #fetch} has returned. */
    public void request(ColumnMetaData chunk, ChunkInput input) {
        long start = CheckedFooter.startOf(chunk);
        long length = chunk.total_compressed_size;
        if (start >= stored.tailStart()) {
            input.startFetched(stored.tail(), (int) (start - stored.tailStart()), (int) length);
        } else if (length > bytesPerRead) {
            input.startStreaming(start, length, bytesPerRead);
        } else {
            requests.add(new Request(start, start + length, input));
        }
    }

    public void fetch() throws IOException {
        requests.sort(Comparator.comparingLong(Request::start));
        for (int first = 0, next = 0; first < requests.size(); first = next) {
            long start = requests.get(first).start;
            long end = start;
            while (next < requests.size()
                    && requests.get(next).start - end <= bytesPerRead / GAP_DIVISOR
                    && requests.get(next).end - start <= bytesPerRead) {
                end = Math.max(end, requests.get(next++).end);
            }
            byte[] bytes = new byte[(int) (end - start)];
            file.readFully(start, bytes, 0, bytes.length);
            for (Request request : requests.subList(first, next)) {
                request.input.startFetched(
                        bytes, (int) (request.start - start), (int) (request.end - request.start));
            }
        }
        requests.clear();
    }
}
