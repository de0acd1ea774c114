package io.deltaj.flink.sink.mode;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a {@link ModeWriter} works with.
 *
 * @param log the writer's own log of the table
 * @param metadata the table's metadata once the files are committed, including merged columns
 * @param rowType the type of the arriving rows, already checked against the metadata
 * @param snapshot the table as the writer last read it. The table may not exist yet
 */
@Internal
public record WriterContext(
        SinkSpec spec,
        DeltaLog log,
        Metadata metadata,
        Protocol protocol,
        RowType rowType,
        WriterResources resources,
        Subtask subtask,
        Snapshot snapshot,
        Backlog backlog,
        BadRows badRows) {

    /** Opens a writer of data files for rows of the row type. */
    public TableWriter openFiles() {
        WritePlan plan =
                WritePlan.of(fileSettings(), rowType, spec.staticPartition(), spec.ignoredFields());
        // Where a rule needs the nulls, Flink's SQL leaves the check of NOT NULL to the sink.
        return RuleOptions.needsEveryNull(spec.options())
                ? TableWriter.openStrict(log.storage(), plan, resources)
                : TableWriter.open(log.storage(), plan, resources);
    }

    public FileSettings fileSettings() {
        return FileSettings.of(spec.options(), snapshot, metadata, protocol);
    }
}
