package io.deltaj.flink.sync.step;

import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sync.event.SourcePosition;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.List;

/** The steps that make one Delta commit. */
@Internal
public sealed interface StepCommit {
    /** Returns the commit's identity, with the flushes if it has rows. */
    Committable committable();

    /** Consecutive {@link Step.Rows}. */
    record OfRows(Committable committable, List<String> key, @Nullable SourcePosition latest)
            implements StepCommit {}

    /**
     * One {@link Step.Alter}, or several that change only metadata.
     *
     * @param receipt that of the last step
     */
    record OfAlterations(Committable committable, List<Alteration> alterations, long receipt)
            implements StepCommit {}
}
