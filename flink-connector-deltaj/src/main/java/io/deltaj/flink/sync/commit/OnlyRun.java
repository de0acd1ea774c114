package io.deltaj.flink.sync.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sync.step.StepCommit;

import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/**
 * The identities of a job without checkpoints, which commits all its steps at its end.
 *
 * <p>After a failover the writers may make other steps than before, because they start from what
 * the table has by then. So a table takes them only if it has nothing of an earlier attempt that
 * matters:
 *
 * <ul>
 *   <li>Additive alterations ahead of all other steps can be repeated, and have an identity of
 *       their attempt.
 *   <li>The last commit has the job's identity, and shows that the table is complete.
 *   <li>The commits in between share a third identity. Only the same steps can go on from them.
 * </ul>
 */
final class OnlyRun {
    private static final String PARTIAL = "-partial";

    private OnlyRun() {}

    /** The job cannot go on, and a restart would only find the same. */
    @ThrowableAnnotation(ThrowableType.NonRecoverableError)
    private static final class PartlyCommittedException extends DeltaException {
        private static final long serialVersionUID = 1L;

        PartlyCommittedException(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    static List<StepCommit> identify(
            List<StepGroup> groups,
            String appId,
            long runTag,
            long checkpointId,
            @Nullable CommitWatermark watermark) {
        List<StepCommit> commits = new ArrayList<>();
        long last = TxnVersions.NONE;
        for (StepGroup group : groups.subList(0, groups.size() - 1)) {
            long version = TxnVersions.next(last, runTag);
            if (commits.isEmpty() && group.isAdditive()) {
                commits.add(
                        group.toCommit(
                                appId + '-' + Long.toHexString(runTag),
                                last,
                                version,
                                checkpointId,
                                null));
            } else {
                commits.add(group.toCommit(appId + PARTIAL, last, version, checkpointId, null));
                last = version;
            }
        }
        commits.add(
                groups.get(groups.size() - 1)
                        .toCommit(
                                appId,
                                TxnVersions.NONE,
                                TxnVersions.ONLY,
                                checkpointId,
                                watermark));
        return commits;
    }

    /** Returns the commits that are still to be offered to the table, or throws. */
    static List<StepCommit> remaining(List<StepCommit> commits, FoundTable table) {
        StepCommit end = commits.get(commits.size() - 1);
        String appId = end.committable().appId();
        if (table.snapshot().txnVersion(appId).isPresent()) {
            // Its rejected rows may still be missing.
            return List.of(end);
        }
        OptionalLong partial = table.snapshot().txnVersion(appId + PARTIAL);
        if (partial.isPresent()
                && commits.stream()
                        .noneMatch(
                                commit ->
                                        TxnVersions.ofSameRun(
                                                commit.committable().version(),
                                                partial.getAsLong()))) {
            throw TableError.of(
                            table.ref(),
                            "has only a part of this job's changes: the job failed between two of its commits, and without checkpoints it cannot tell which are missing")
                    .as(PartlyCommittedException::new)
                    .remedy(
                            "RESTORE the table to its version before the job, or drop it. Then run the job again, in streaming mode with 'execution.checkpointing.interval'");
        }
        return commits;
    }
}
