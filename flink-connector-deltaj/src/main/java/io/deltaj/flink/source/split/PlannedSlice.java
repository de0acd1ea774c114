package io.deltaj.flink.source.split;

import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.offset.FilePosition.Part;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;

/**
 * Rows to read, and their place in the order of the read.
 *
 * @param place has a position, whose first byte is the start of the slice
 * @param first whether nothing of its snapshot or commit comes before its file
 * @param commit set if the rows are a whole commit's changes; {@code slice} then gives only their
 *     size, version and time
 */
@Internal
public record PlannedSlice(
        Cursor place, FileSlice slice, boolean first, @Nullable WholeCommit commit) {
    /** What opening a file costs, in bytes that could be read instead. */
    public static final long OPEN_COST = 64 << 10;

    // A whole commit carries its schema. Pricing that keeps a split within Flink's message size.
    private static final long COST_PER_SCHEMA_CHARACTER = 64;

    // Version 1 of the format has only the first flag.
    private static final int FIRST = 1;
    private static final int WHOLE_COMMIT = 2;

    public PlannedSlice(Cursor place, FileSlice slice, boolean first) {
        this(place, slice, first, null);
    }

    /** Returns a commit's changes from a cursor in it, whose files have this many bytes. */
    public static PlannedSlice of(WholeCommit commit, Cursor from, long timestamp, long bytes) {
        boolean first = from.position() == null;
        FileSlice.File all = new FileSlice.File("", bytes, null, null, null);
        return new PlannedSlice(
                first ? from.at(FilePosition.startOf(Part.RETRACTIONS, 0, "")) : from,
                new FileSlice(all, 0, bytes, null, null, null, from.version(), timestamp),
                first,
                commit);
    }

    public FilePosition position() {
        return Objects.requireNonNull(place.position());
    }

    /** Returns the cursor at which this slice is next. */
    public Cursor cursor() {
        FilePosition position = position();
        boolean untouched = position.firstByte() == 0 && position.firstRow() == 0;
        return first && untouched ? place.at(null) : place;
    }

    public long cost() {
        long schema = commit == null ? 0 : commit.after().schemaString().length();
        return slice.length() + OPEN_COST + schema * COST_PER_SCHEMA_CHARACTER;
    }

    public PlannedSlice asFirst() {
        return new PlannedSlice(place, slice, true, commit);
    }

    /** Returns what is left of this slice once a reader has come to a position. */
    public PlannedSlice at(FilePosition position) {
        return new PlannedSlice(place.at(position), slice, first, commit);
    }

    /** Returns the rest of a file's slice, from a byte and a row of the file. */
    public PlannedSlice from(long firstByte, long firstRow) {
        return new PlannedSlice(
                place.at(position().at(firstByte, firstRow)),
                slice.withRange(firstByte, slice.end()),
                first);
    }

    /** Returns what a position in its version leaves of a file's slice, if anything. */
    public Optional<PlannedSlice> restFrom(@Nullable FilePosition resume) {
        int order = resume == null ? 1 : FilePosition.FILE_ORDER.compare(position(), resume);
        if (resume != null && order == 0) {
            return Optional.of(from(resume.firstByte(), resume.firstRow()));
        }
        return order > 0 ? Optional.of(this) : Optional.empty();
    }

    /** Returns the start of a file's slice. */
    public PlannedSlice until(long endByte) {
        return new PlannedSlice(place, slice.withRange(slice.start(), endByte), first);
    }

    public static void write(DataOutput out, PlannedSlice planned) throws IOException {
        WholeCommit commit = planned.commit;
        Cursor.write(out, planned.place);
        FileSlice.write(out, planned.slice);
        out.writeByte((planned.first ? FIRST : 0) | (commit == null ? 0 : WHOLE_COMMIT));
        if (commit != null) {
            WholeCommit.write(out, commit);
        }
    }

    public static PlannedSlice read(DataInput in) throws IOException {
        Cursor place = Cursor.read(in);
        FileSlice slice = FileSlice.read(in);
        int flags = in.readByte();
        return new PlannedSlice(
                place,
                slice,
                (flags & FIRST) != 0,
                (flags & WHOLE_COMMIT) != 0 ? WholeCommit.read(in) : null);
    }
}
