package io.deltaj.flink.offset;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.Comparator;

/**
 * A place among the files of one snapshot or commit. It consists of the file's own attributes and
 * not of an index, so it does not depend on a filter or on the order of log replay.
 *
 * @param time the file's modification time, or 0 if the log has none
 * @param firstByte row groups whose midpoint lies before this byte are done
 * @param firstRow rows before this physical index are done
 */
@Internal
public record FilePosition(Part part, long time, String path, long firstByte, long firstRow)
        implements Comparable<FilePosition>, Serializable {
    /** Orders positions by their file, and ignores byte and row. */
    public static final Comparator<FilePosition> FILE_ORDER =
            Comparator.comparing(FilePosition::part)
                    .thenComparingLong(FilePosition::time)
                    .thenComparing(FilePosition::path);

    private static final Comparator<FilePosition> ORDER =
            FILE_ORDER
                    .thenComparingLong(FilePosition::firstByte)
                    .thenComparingLong(FilePosition::firstRow);

    /** The passes over a version. Changes without a key take two passes, retractions first. */
    @Internal
    public enum Part {
        ROWS,
        RETRACTIONS,
        ADDITIONS,
        /** Retractions, without the rows that the commit adds again. */
        NET_RETRACTIONS,
        /** Additions, without the rows that the commit also retracts. */
        NET_ADDITIONS,
        /** One change per key. See {@link #amongKeys}. */
        KEYS;

        public boolean retracts() {
            return this == RETRACTIONS || this == NET_RETRACTIONS;
        }

        public boolean isNet() {
            return this == NET_RETRACTIONS || this == NET_ADDITIONS;
        }
    }

    /**
     * Returns a position in a commit that is read by key: all keys with a lower hash are done, and
     * so are the first {@code changes} changes with this hash. It is stored with the key's
     * signature as the path, the hash as the byte and the count as the row.
     */
    public static FilePosition amongKeys(String signature, long hash, long changes) {
        return new FilePosition(Part.KEYS, 0, signature, hash, changes);
    }

    public static FilePosition startOf(Part part, long time, String path) {
        return new FilePosition(part, time, path, 0, 0);
    }

    public FilePosition at(long newByte, long newRow) {
        return new FilePosition(part, time, path, newByte, newRow);
    }

    /** Returns the same place in the pass that leaves out unchanged rows. */
    public FilePosition net() {
        Part net = part.retracts() ? Part.NET_RETRACTIONS : Part.NET_ADDITIONS;
        return new FilePosition(net, time, path, firstByte, firstRow);
    }

    @Override
    public int compareTo(FilePosition other) {
        return ORDER.compare(this, other);
    }
}
