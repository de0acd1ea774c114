package io.deltaj.flink.source.plan;

import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.source.split.PlannedSlice;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * The result of one planner call.
 *
 * @param next where the following page begins
 * @param stopError why the read cannot go past {@code next}, if the status is STOPPED
 * @param restoreError why restored splits from before the planner's start cannot be read, or null
 */
@Internal
public record SlicePage(
        List<PlannedSlice> slices,
        ReadCursor next,
        long latestVersion,
        Status status,
        @Nullable ReadStoppedException stopError,
        @Nullable ReadStoppedException restoreError) {

    /** What follows a page. */
    public enum Status {
        MORE,
        CAUGHT_UP,
        FINISHED,
        STOPPED
    }
}
