package io.deltaj.flink.sink.committable;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * One Delta commit, with the identity that tells whether the table already has it.
 *
 * @param previous the table's {@code txn} version of {@code appId} before this commit
 * @param version that {@code txn} version after this commit; the same if it only records its
 *     watermark
 * @param baseVersion a version of the table before this commit
 * @param checkpointId the commit may be made once this checkpoint, or a later one, is complete
 * @param mode the name of the write mode that made the flushes
 * @param flushes empty if the commit only records its watermark, or alters the table
 * @param watermark null if the sink has had none
 */
@Internal
public record Committable(
        String tableId,
        String appId,
        long previous,
        long version,
        long baseVersion,
        long checkpointId,
        String mode,
        List<Flush> flushes,
        @Nullable CommitWatermark watermark) {

    public Committable {
        flushes = List.copyOf(flushes);
    }

    public boolean isOnlyWatermark() {
        return flushes.isEmpty() && version == previous;
    }

    /** Stays short, because Flink prints committables in logs and errors. */
    @Override
    public String toString() {
        return TxnVersions.describe(version) + " of " + appId;
    }
}
