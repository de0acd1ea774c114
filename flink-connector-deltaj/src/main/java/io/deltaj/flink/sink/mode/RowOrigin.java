package io.deltaj.flink.sink.mode;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * What a database's log says about a changed row, besides its values.
 *
 * @param unchanged the fields that the source left out, which keep their stored values. They are
 *     null in the row
 * @param former the columns that those may have been, if the source does not tell its renames
 * @param place the same for the delete and the insert that make up a change of key
 * @param repeated whether the table may have later changes of the row
 */
@Internal
public record RowOrigin(
        List<String> unchanged, List<String> former, @Nullable Place place, boolean repeated) {
    /** A change's time, and its offset in the log. */
    public record Place(long millis, long offset) {}
}
