package io.deltaj.flink.sync.commit;

import io.deltaj.flink.sink.committable.AggregatorState;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.flink.sync.step.StepCommit;

import java.util.List;

/**
 * What the aggregator remembers of one table. {@link AggregatorState} describes the first five
 * components.
 *
 * @param dropped whether the last commit leaves the table marked as dropped
 */
record TableProgress(
        String tableId,
        String appId,
        long last,
        long inherited,
        long baseVersion,
        boolean dropped) {
    /** Returns the progress of a table that has no commit under this application id. */
    static TableProgress start(String tableId, String appId, long baseVersion) {
        return new TableProgress(
                tableId, appId, TxnVersions.NONE, TxnVersions.NONE, baseVersion, false);
    }

    /** Returns the progress once this commit has been handed to the committer. */
    TableProgress after(StepCommit commit) {
        Committable made = commit.committable();
        List<Alteration> alterations =
                commit instanceof StepCommit.OfAlterations altering
                        ? altering.alterations()
                        : List.of();
        return new TableProgress(
                tableId,
                appId,
                made.version(),
                TxnVersions.inherited(inherited, last, made.version()),
                made.baseVersion(),
                alterations.contains(new Alteration.Drop())
                        || (dropped
                                && alterations.stream()
                                        .noneMatch(Alteration.Recreate.class::isInstance)));
    }

    /** Returns the progress once the table is no longer to be dropped. */
    TableProgress kept() {
        return new TableProgress(tableId, appId, last, inherited, baseVersion, false);
    }

    /** Returns it in the form that the checks of the single-table sink take. */
    AggregatorState asState() {
        return new AggregatorState(
                tableId, appId, last, inherited, baseVersion, true, false, List.of(), null);
    }
}
