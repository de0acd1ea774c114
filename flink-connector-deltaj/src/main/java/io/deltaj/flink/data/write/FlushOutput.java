package io.deltaj.flink.data.write;

import io.deltaj.flink.data.file.NewFile;
import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;

import java.util.Arrays;
import java.util.List;

/**
 * The files of one flush, and where each row went. A ticket is a partition's number and the row's
 * number within it, so the rows of one file have consecutive tickets, in the file's order.
 */
@Internal
public final class FlushOutput {
    private static final int ROW_BITS = 39;

    private final List<AddFile> files;
    private final long[] firstTickets;

    /** Takes each partition's files, in the order of the partitions' numbers. */
    FlushOutput(List<List<NewFile>> partitions) {
        this.files = partitions.stream().flatMap(List::stream).map(NewFile::add).toList();
        this.firstTickets = new long[files.size()];
        int index = 0;
        for (int partition = 0; partition < partitions.size(); partition++) {
            long rows = 0;
            for (NewFile file : partitions.get(partition)) {
                firstTickets[index++] = ticket(partition, rows);
                rows += file.rowCount();
            }
        }
    }

    static long ticket(int partition, long row) {
        return ((long) partition << ROW_BITS) | row;
    }

    public List<AddFile> files() {
        return files;
    }

    /** Returns the position in {@link #files} of the file that holds a row. */
    public int fileIndex(long ticket) {
        int found = Arrays.binarySearch(firstTickets, ticket);
        return found >= 0 ? found : -found - 2;
    }

    /** Returns a row's position in its file. */
    public long rowIndex(long ticket) {
        return ticket - firstTickets[fileIndex(ticket)];
    }
}
