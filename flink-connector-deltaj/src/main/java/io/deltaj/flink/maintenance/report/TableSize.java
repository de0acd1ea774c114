package io.deltaj.flink.maintenance.report;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;

import java.time.Instant;

/**
 * A table's size at one moment.
 *
 * @param activeBytes the data files of the latest version
 * @param storageBytes everything in the table's folder but its log, links and nested tables
 * @param reclaimableBytes what a vacuum with the table's retention would delete now
 * @param estimated whether storage and reclaimable figures come from the log alone
 */
@PublicEvolving
public record TableSize(
        long activeBytes,
        long storageBytes,
        long reclaimableBytes,
        long logBytes,
        long activeFiles,
        long storageFiles,
        long reclaimableFiles,
        long logFiles,
        Instant measuredAt,
        long version,
        boolean estimated) {

    @Internal
    public TableSize {}
}
