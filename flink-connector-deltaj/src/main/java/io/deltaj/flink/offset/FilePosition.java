package io.deltaj.flink.offset;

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

    /** The passes over a version. Without a key, changes take two, and retractions go first. */
    @Internal
    public enum Part {
        ROWS,
        RETRACTIONS,
        ADDITIONS,
        /** Leaves out the rows that the commit adds again. */
        NET_RETRACTIONS,
        /** Leaves out the rows that the commit also retracts. */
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
     * Returns the place after all keys of a lower hash, and after some changes to keys of this one.
     * The key's signature stands for the path, and the hash for the byte.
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
