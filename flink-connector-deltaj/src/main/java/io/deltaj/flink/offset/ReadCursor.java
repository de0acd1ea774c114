package io.deltaj.flink.offset;

import io.deltaj.flink.data.StateCodec;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.Serializable;
import java.util.Comparator;

/**
 * A place in a read: everything before it is done. A read is at most one snapshot followed by
 * commits in ascending order, so the cursors of one read are totally ordered.
 *
 * @param position the place inside the snapshot or commit, or null at its start
 */
@Internal
public record ReadCursor(Phase phase, long version, @Nullable FilePosition position)
        implements Comparable<ReadCursor>, Serializable {
    private static final Comparator<ReadCursor> ORDER =
            Comparator.comparing(ReadCursor::phase)
                    .thenComparingLong(ReadCursor::version)
                    .thenComparing(
                            ReadCursor::position, Comparator.nullsFirst(Comparator.naturalOrder()));

    /** Whether the version is read as a snapshot or as a commit. */
    @Internal
    public enum Phase {
        SNAPSHOT,
        CHANGES
    }

    public static ReadCursor snapshot(long version) {
        return new ReadCursor(Phase.SNAPSHOT, version, null);
    }

    public static ReadCursor commit(long version) {
        return new ReadCursor(Phase.CHANGES, version, null);
    }

    public static ReadCursor min(ReadCursor left, ReadCursor right) {
        return left.compareTo(right) <= 0 ? left : right;
    }

    public boolean inSnapshot() {
        return phase == Phase.SNAPSHOT;
    }

    /** Returns the newest version of which every row lies before this cursor, or -1. */
    public long lastCompleteVersion() {
        return inSnapshot() ? -1 : version - 1;
    }

    /** Returns the newest version that must exist if a read has reached this cursor. */
    public long lastBegunVersion() {
        return inSnapshot() || position != null ? version : version - 1;
    }

    public ReadCursor at(@Nullable FilePosition newPosition) {
        return new ReadCursor(phase, version, newPosition);
    }

    public ReadCursor nextCommit() {
        return commit(version + 1);
    }

    @Override
    public int compareTo(ReadCursor other) {
        return ORDER.compare(this, other);
    }

    public static void write(DataOutput out, ReadCursor cursor) throws IOException {
        StateCodec.writeEnum(out, cursor.phase);
        out.writeLong(cursor.version);
        StateCodec.writeNullable(out, cursor.position, ReadCursor::writePosition);
    }

    public static ReadCursor read(DataInput in) throws IOException {
        return new ReadCursor(
                StateCodec.readEnum(in, Phase.class),
                in.readLong(),
                StateCodec.readNullable(in, ReadCursor::readPosition));
    }

    private static void writePosition(DataOutput out, FilePosition position) throws IOException {
        StateCodec.writeEnum(out, position.part());
        out.writeLong(position.time());
        StateCodec.writeString(out, position.path());
        out.writeLong(position.firstByte());
        out.writeLong(position.firstRow());
    }

    private static FilePosition readPosition(DataInput in) throws IOException {
        return new FilePosition(
                StateCodec.readEnum(in, FilePosition.Part.class),
                in.readLong(),
                StateCodec.readString(in),
                in.readLong(),
                in.readLong());
    }
}
