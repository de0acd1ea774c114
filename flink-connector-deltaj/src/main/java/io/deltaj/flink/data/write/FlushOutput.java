package io.deltaj.flink.data.write;

import io.deltaj.flink.data.file.NewFile;
import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;

import java.util.Arrays;
import java.util.List;

/**
 * The files of one flush, and where each row went. A row handle combines a partition's number with
 * the row's number in that partition, so the rows of one file have consecutive handles, in the
 * file's order.
 */
@Internal
public final class FlushOutput {
    private static final int ROW_BITS = 39;

    private final List<AddFile> files;
    private final long[] firstHandles;

    /** Takes each partition's files, in the order of the partitions' numbers. */
    FlushOutput(List<List<NewFile>> partitions) {
        this.files = partitions.stream().flatMap(List::stream).map(NewFile::add).toList();
        this.firstHandles = new long[files.size()];
        int index = 0;
        for (int partition = 0; partition < partitions.size(); partition++) {
            long rows = 0;
            for (NewFile file : partitions.get(partition)) {
                firstHandles[index++] = rowHandle(partition, rows);
                rows += file.rowCount();
            }
        }
    }

    static long rowHandle(int partition, long row) {
        return ((long) partition << ROW_BITS) | row;
    }

    public List<AddFile> files() {
        return files;
    }

    /** Returns the position in {@link #files} of the file that holds a row. */
    public int fileIndex(long rowHandle) {
        int found = Arrays.binarySearch(firstHandles, rowHandle);
        return found >= 0 ? found : -found - 2;
    }

    /** Returns a row's position in its file. */
    public long rowIndex(long rowHandle) {
        return rowHandle - firstHandles[fileIndex(rowHandle)];
    }
}
