package io.deltaj.flink.sink.mode;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;

import org.apache.flink.annotation.Internal;

import java.time.ZoneId;

/**
 * What a {@link ModeCommitter} works with.
 *
 * @param log the table's log. The writers may not have created the table yet
 * @param resources the memory and folder for files that the committer writes itself
 * @param zone the time zone of timestamp partition values that have no offset
 */
@Internal
public record CommitterContext(
        TableOptions options,
        DeltaLog log,
        WriterResources resources,
        ZoneId zone,
        LateBadRows badRows) {
    /** Returns the settings of the files that the committer writes for an attempt. */
    public FileSettings fileSettings(CommitAttempt attempt) {
        return FileSettings.of(options, attempt.snapshot(), attempt.metadata(), attempt.protocol());
    }
}
