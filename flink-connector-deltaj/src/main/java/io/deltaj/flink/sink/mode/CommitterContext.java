package io.deltaj.flink.sink.mode;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;

import java.time.ZoneId;

/**
 * What a {@link ModeCommitter} works with.
 *
 * @param log of a table that the writers may not have created yet
 * @param resources what the committer may use for files of its own
 * @param zone of timestamp partition values that have no offset
 * @param startsEmpty whether the table's present rows and schema do not count, as in {@link
 *     CommitAttempt#startsEmpty}
 */
@Internal
public record CommitterContext(
        TableOptions options,
        DeltaLog log,
        WriterResources resources,
        MetricGroup metrics,
        ZoneId zone,
        boolean startsEmpty) {

    public CommitterContext startingEmpty() {
        return new CommitterContext(options, log, resources, metrics, zone, true);
    }
}
