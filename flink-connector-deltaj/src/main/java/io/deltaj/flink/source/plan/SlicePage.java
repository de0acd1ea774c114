package io.deltaj.flink.source.plan;

import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.source.split.PlannedSlice;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * One step of planning.
 *
 * @param next where the following page begins
 * @param stop why the read cannot go past {@code next}, if the status is STOPPED
 * @param beforeStart why splits from before the planner's start cannot be read, if that is so
 */
@Internal
public record SlicePage(
        List<PlannedSlice> slices,
        Cursor next,
        long latestVersion,
        Status status,
        @Nullable ReadStoppedException stop,
        @Nullable ReadStoppedException beforeStart) {

    /** What follows a page. */
    public enum Status {
        MORE,
        CAUGHT_UP,
        FINISHED,
        STOPPED
    }
}
