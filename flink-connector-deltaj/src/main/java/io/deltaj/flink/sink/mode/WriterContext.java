package io.deltaj.flink.sink.mode;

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
 * @param metadata what the table will be once the files are committed, merged columns included
 * @param rowType the type of the rows, already checked against the metadata
 * @param omitted the fields of the row type that are only padding
 * @param snapshot the table as the writer found it, if there is one
 * @param zone of timestamp partition values that have no offset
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
        return TableWriter.open(storage(), plan(), resources);
    }

    private WritePlan plan() {
        return WritePlan.of(options.location(), metadata, protocol, rowType, staticPartition)
                .withOptions(options)
                .omitting(omitted)
                .withClustering(snapshot);
    }
}
