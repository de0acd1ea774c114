package io.deltaj.flink.sink.mode;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.time.ZoneId;
import java.util.List;
import java.util.Map;

/**
 * What a {@link ModeWriter} works with.
 *
 * @param log the writer's own log of the table
 * @param metadata the table's metadata once the files are committed, including merged columns
 * @param rowType the type of the rows, already checked against the metadata
 * @param omitted the fields of the row type whose values are ignored
 * @param snapshot the table as the writer last read it. The table may not exist yet
 * @param zone the time zone of timestamp partition values that have no offset
 */
@Internal
public record WriterContext(
        TableOptions options,
        DeltaLog log,
        Metadata metadata,
        Protocol protocol,
        RowType rowType,
        Map<String, String> staticPartition,
        WriterResources resources,
        List<String> omitted,
        Snapshot snapshot,
        ZoneId zone) {

    public Storage storage() {
        return log.storage();
    }

    /** Opens a writer of data files for rows of the row type. */
    public TableWriter openFiles() {
        FileSettings files = FileSettings.of(options, snapshot, metadata, protocol);
        WritePlan plan = WritePlan.of(files, rowType, staticPartition, omitted);
        return TableWriter.open(storage(), plan, resources);
    }
}
