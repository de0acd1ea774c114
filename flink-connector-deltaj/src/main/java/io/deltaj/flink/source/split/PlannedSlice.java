package io.deltaj.flink.source.split;

import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.offset.FilePosition.Part;
import io.deltaj.flink.offset.ReadCursor;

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
 * @param start the cursor of the slice's first byte; its position is never null
 * @param firstOfVersion whether the slice's file is the first of its snapshot or commit
 * @param wholeCommit set if the slice stands for all changes of a commit. Then {@code slice} holds
 *     only their size, version and time
 */
@Internal
public record PlannedSlice(
        ReadCursor start,
        FileSlice slice,
        boolean firstOfVersion,
        @Nullable WholeCommit wholeCommit) {
    /** The cost of opening a file, as the number of bytes that could be read in that time. */
    public static final long OPEN_COST = 64 << 10;

    // A whole commit carries its schema. Counting that as cost limits how many commits share a
    // split, and so keeps the split within Flink's RPC message size.
    private static final long COST_PER_SCHEMA_CHARACTER = 64;

    // Flags in the stored form. Format version 1 never sets WHOLE_COMMIT.
    private static final int FIRST_OF_VERSION = 1;
    private static final int WHOLE_COMMIT = 2;

    public PlannedSlice(ReadCursor start, FileSlice slice, boolean firstOfVersion) {
        this(start, slice, firstOfVersion, null);
    }

    /**
     * Returns a slice for a commit's changes from a cursor on. {@code bytes} is the size of its
     * files.
     */
    public static PlannedSlice of(
            WholeCommit wholeCommit, ReadCursor from, long timestamp, long bytes) {
        boolean firstOfVersion = from.position() == null;
        FileSlice.File all = new FileSlice.File("", bytes, null, null, null);
        return new PlannedSlice(
                firstOfVersion ? from.at(FilePosition.startOf(Part.RETRACTIONS, 0, "")) : from,
                new FileSlice(all, 0, bytes, null, null, null, from.version(), timestamp),
                firstOfVersion,
                wholeCommit);
    }

    public FilePosition position() {
        return Objects.requireNonNull(start.position());
    }

    /** Like {@link #start}, but without a position if nothing of the version comes before it. */
    public ReadCursor cursor() {
        FilePosition position = position();
        boolean atStartOfFile = position.firstByte() == 0 && position.firstRow() == 0;
        return firstOfVersion && atStartOfFile ? start.at(null) : start;
    }

    public long cost() {
        long schema = wholeCommit == null ? 0 : wholeCommit.after().schemaString().length();
        return slice.length() + OPEN_COST + schema * COST_PER_SCHEMA_CHARACTER;
    }

    public PlannedSlice asFirst() {
        return new PlannedSlice(start, slice, true, wholeCommit);
    }

    /** Returns the rest of this slice from a position on. */
    public PlannedSlice at(FilePosition position) {
        return new PlannedSlice(start.at(position), slice, firstOfVersion, wholeCommit);
    }

    /** Returns the rest of a file's slice, from a byte and a row of the file. */
    public PlannedSlice from(long firstByte, long firstRow) {
        return new PlannedSlice(
                start.at(position().at(firstByte, firstRow)),
                slice.withRange(firstByte, slice.end()),
                firstOfVersion);
    }

    /** Returns the part of a file's slice that lies at or after a position, if there is one. */
    public Optional<PlannedSlice> restFrom(@Nullable FilePosition resume) {
        int order = resume == null ? 1 : FilePosition.FILE_ORDER.compare(position(), resume);
        if (resume != null && order == 0) {
            return Optional.of(from(resume.firstByte(), resume.firstRow()));
        }
        return order > 0 ? Optional.of(this) : Optional.empty();
    }

    /** Returns the part of a file's slice before a byte. */
    public PlannedSlice until(long endByte) {
        return new PlannedSlice(start, slice.withRange(slice.start(), endByte), firstOfVersion);
    }

    public static void write(DataOutput out, PlannedSlice planned) throws IOException {
        WholeCommit wholeCommit = planned.wholeCommit;
        ReadCursor.write(out, planned.start);
        FileSlice.write(out, planned.slice);
        out.writeByte(
                (planned.firstOfVersion ? FIRST_OF_VERSION : 0)
                        | (wholeCommit == null ? 0 : WHOLE_COMMIT));
        if (wholeCommit != null) {
            WholeCommit.write(out, wholeCommit);
        }
    }

    public static PlannedSlice read(DataInput in) throws IOException {
        ReadCursor start = ReadCursor.read(in);
        FileSlice slice = FileSlice.read(in);
        int flags = in.readByte();
        return new PlannedSlice(
                start,
                slice,
                (flags & FIRST_OF_VERSION) != 0,
                (flags & WHOLE_COMMIT) != 0 ? WholeCommit.read(in) : null);
    }
}
