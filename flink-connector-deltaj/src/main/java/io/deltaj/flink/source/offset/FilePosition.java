package io.deltaj.flink.source.offset;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.Comparator;

/**
 * A place among the files of one snapshot or commit. It is made of the files' own values, so it
 * means the same under any filter and however the log is replayed.
 *
 * @param time the file's modification time, or 0 where the log has none
 * @param firstByte row groups whose middle lies before this byte are done
 * @param firstRow rows before this physical index are done
 */
@Internal
public record FilePosition(Part part, long time, String path, long firstByte, long firstRow)
        implements Comparable<FilePosition>, Serializable {
    /** Orders files, whatever the place inside them. */
    public static final Comparator<FilePosition> FILE_ORDER =
            Comparator.comparing(FilePosition::part)
                    .thenComparingLong(FilePosition::time)
                    .thenComparing(FilePosition::path);

    private static final Comparator<FilePosition> ORDER =
            FILE_ORDER
                    .thenComparingLong(FilePosition::firstByte)
                    .thenComparingLong(FilePosition::firstRow);

    /** The passes over a version. Changes take two, so that a key is retracted before it is set. */
    @Internal
    public enum Part {
        ROWS,
        RETRACTIONS,
        ADDITIONS
    }

    public static FilePosition startOf(Part part, long time, String path) {
        return new FilePosition(part, time, path, 0, 0);
    }

    public FilePosition at(long newByte, long newRow) {
        return new FilePosition(part, time, path, newByte, newRow);
    }

    @Override
    public int compareTo(FilePosition other) {
        return ORDER.compare(this, other);
    }
}
