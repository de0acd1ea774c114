package io.deltaj.flink.source.split;

import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.source.offset.Cursor;
import io.deltaj.flink.source.offset.FilePosition;

import org.apache.flink.annotation.Internal;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Objects;

/**
 * Rows to read, and their place in the order of the read.
 *
 * @param place has a position, whose first byte is the start of the slice
 * @param first whether nothing of its snapshot or commit comes before its file
 */
@Internal
public record PlannedSlice(Cursor place, FileSlice slice, boolean first) {
    /** What opening a file costs, in bytes that could be read instead. */
    public static final long OPEN_COST = 64 << 10;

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
        return slice.length() + OPEN_COST;
    }

    public PlannedSlice asFirst() {
        return new PlannedSlice(place, slice, true);
    }

    /** Returns the rest of this slice, from a byte and a row of the file. */
    public PlannedSlice from(long firstByte, long firstRow) {
        return new PlannedSlice(
                place.at(position().at(firstByte, firstRow)),
                slice.withRange(firstByte, slice.end()),
                first);
    }

    public PlannedSlice until(long endByte) {
        return new PlannedSlice(place, slice.withRange(slice.start(), endByte), first);
    }

    public static void write(DataOutput out, PlannedSlice planned) throws IOException {
        Cursor.write(out, planned.place);
        FileSlice.write(out, planned.slice);
        out.writeBoolean(planned.first);
    }

    public static PlannedSlice read(DataInput in) throws IOException {
        return new PlannedSlice(Cursor.read(in), FileSlice.read(in), in.readBoolean());
    }
}
