package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.key.RangeTag;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.log.Operation;
import io.deltaj.log.action.AddFile;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.time.ZoneId;
import java.util.List;

/**
 * An UPDATE without a condition and without a job, which gives some columns the same values in all
 * rows. It streams the rows, a few neighbouring files at a time, so the new files keep their narrow
 * statistics and their range tags.
 *
 * @param settings of the table as the commit leaves it
 * @param zone the time zone of timestamp partition values that have no offset
 */
@Internal
public record TableUpdate(
        TableOptions options,
        Storage storage,
        FileSettings settings,
        WriterResources resources,
        ZoneId zone) {
    /** The updated rows, the pre-images and the post-images. */
    private static final int WRITERS = 3;

    /** Rewrites the files, and adds the metrics of an UPDATE to the operation. */
    public CommitContent run(
            List<AddFile> files, RowType columns, RowData values, Operation operation)
            throws IOException {
        StatementEdits edits = new StatementEdits();
        UpdatePlan plan = new UpdatePlan(options, settings, columns);
        try (ChangedRows rows =
                new ChangedRows(storage, settings, plan, true, zone, resources.divide(WRITERS))) {
            for (List<AddFile> partition : Bin.byPartition(files)) {
                for (Bin bin : Bin.pack(partition, settings.targetFileSize())) {
                    rewrite(bin, rows, values, edits);
                }
            }
        }
        return new CommitContent(
                edits.actions(),
                edits.addMetricsTo(operation.withMetric("numUpdatedRows", edits.matchedRows)),
                false,
                true);
    }

    private void rewrite(Bin bin, ChangedRows rows, RowData values, StatementEdits edits)
            throws IOException {
        for (AddFile file : bin.files()) {
            long live = rows.updateAll(file, values);
            Bin.checkLiveRows(settings.root(), file, live);
            edits.matchedRows += live;
            edits.deletions.add(new FileDeletion(file, null));
        }
        int first = edits.newFiles.size();
        rows.flushTo(edits);
        edits.newFiles
                .subList(first, edits.newFiles.size())
                .replaceAll(file -> RangeTag.inherit(file, bin.files()));
    }
}
