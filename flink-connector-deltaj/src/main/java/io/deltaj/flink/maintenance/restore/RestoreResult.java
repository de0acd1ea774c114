package io.deltaj.flink.maintenance.restore;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;

/**
 * What a restore committed.
 *
 * @param version the new version
 * @param restoredVersion the earlier version that it equals
 * @param activeFiles the number of live files afterwards
 */
@PublicEvolving
public record RestoreResult(
        long version,
        long restoredVersion,
        long filesRestored,
        long bytesRestored,
        long filesRemoved,
        long bytesRemoved,
        long activeFiles,
        long activeBytes) {

    @Internal
    public RestoreResult {}
}
