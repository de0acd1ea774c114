package io.deltaj.flink.sink.writer;

import io.deltaj.common.BadRowException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.merge.EventFiles;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.committable.WrittenLayout;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.reject.LateRejects;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/**
 * Rewrites uncommitted files that no longer fit the table, for example because another engine used
 * a new column's id, added a constraint or changed the partitioning. The rows belong to a completed
 * checkpoint, so the job cannot produce them a second time. The old files are left to vacuum.
 */
@Internal
public final class FileRewriter {
    private static final Logger LOG = LoggerFactory.getLogger(FileRewriter.class);

    private final TableOptions options;

    private final PrimaryKey key;
    private final Storage storage;
    private final WriterResources resources;
    private final LateRejects badRows;

    public FileRewriter(
            SinkSpec spec, Storage storage, WriterResources resources, LateRejects badRows) {
        this.options = spec.options();

        this.key = spec.mode().key();
        this.storage = storage;
        this.resources = resources;
        this.badRows = badRows;
    }

    /** Whether a flush's files can be committed under this metadata as they are. */
    public boolean fits(Flush flush, Metadata metadata) {
        WriteResult result = flush.result();
        return result.isEmpty()
                || (LayoutCheck.fits(flush.layout().metadata(), metadata)
                        && result.files().stream()
                                .map(AddFile::path)
                                .noneMatch(badRows::anyRejected));
    }

    /** Returns the flush with new files for this metadata, without the rows that are rejected. */
    public Flush rewrite(Flush flush, Snapshot table, Metadata metadata, Protocol protocol)
            throws IOException {
        if (!(flush.result() instanceof WriteResult.Rewritable result)) {
            throw TableError.of(
                            options.table(),
                            "changed its columns, partitioning or constraints while rows were being written to it, and these rows cannot be converted")
                    .remedy("Undo that change, or run the job again from a point before them");
        }
        LOG.info(
                "Table {} changed while {} files were being written; rewriting them",
                options.table(),
                result.files().size());
        WrittenLayout layout = flush.layout();
        FileSettings files = FileSettings.of(options, table, metadata, protocol);
        if (result instanceof WriteResult.Upserted upserted && upserted.merge() != null) {
            result =
                    upserted.withEvents(
                            EventFiles.rewrite(
                                    storage,
                                    upserted.merge(),
                                    layout.metadata(),
                                    layout.supplied(),
                                    files,
                                    resources));
        }
        return flush.with(
                WrittenLayout.of(metadata, layout.supplied(), layout.evolved()),
                result.withFiles(
                        result.files().isEmpty() ? List.of() : rewriteRows(result, layout, files)));
    }

    private List<AddFile> rewriteRows(WriteResult result, WrittenLayout layout, FileSettings files)
            throws IOException {
        RowType rowType = TypeMapping.toFlink(layout.supplied());
        ReadPlan from = ReadPlan.of(options.table().location(), layout.metadata(), rowType);
        try (TableWriter writer =
                TableWriter.open(storage, WritePlan.of(files, rowType), resources)) {
            if (hidesRows(result)) {
                SupersededPuts earlier = new SupersededPuts(storage, from, rowType, key, badRows);
                copy(result.files(), from, rowType, writer, earlier::add);
                earlier.revive(WriteResult.Upserted.of(result), writer);
            } else {
                copy(result.files(), from, rowType, writer, rejected -> {});
            }
            return writer.flush();
        }
    }

    private static boolean hidesRows(WriteResult result) {
        return result.files().stream().anyMatch(file -> file.deletionVector() != null);
    }

    private void copy(
            List<AddFile> files,
            ReadPlan plan,
            RowType rowType,
            TableWriter writer,
            Consumer<RowData> onRejected)
            throws IOException {
        for (AddFile file : files) {
            DataFileReader.forEachBatch(
                    storage,
                    plan,
                    FileSlice.of(file),
                    batch -> {
                        for (int i = 0; i < batch.size(); i++) {
                            RowData row = batch.row(i);
                            if (!copyRow(file.path(), batch.rowIndex(i), row, rowType, writer)) {
                                onRejected.accept(row);
                            }
                        }
                    });
        }
    }

    /** Returns false if the row is rejected. */
    private boolean copyRow(
            String source, long position, RowData row, RowType rowType, TableWriter writer)
            throws IOException {
        if (badRows.wasRejected(source, position)) {
            return false;
        }
        try {
            writer.write(row);
            return true;
        } catch (BadRowException e) {
            badRows.refuse(source, position, row, rowType, e);
            return false;
        }
    }
}
