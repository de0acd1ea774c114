package io.deltaj.flink.sink.writer;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.FileSettings;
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
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;

/**
 * Rewrites uncommitted files that no longer fit the table, for example because another engine used
 * a new column's id, added a constraint or changed the partitioning. The rows belong to a completed
 * checkpoint, so the job cannot produce them a second time. The old files are left to vacuum.
 */
@Internal
public final class FileRewriter {
    private static final Logger LOG = LoggerFactory.getLogger(FileRewriter.class);

    private final TableOptions options;
    private final Storage storage;
    private final WriterResources resources;

    public FileRewriter(TableOptions options, Storage storage, WriterResources resources) {
        this.options = options;
        this.storage = storage;
        this.resources = resources;
    }

    /**
     * Returns the flush itself if its files fit the metadata, and otherwise a flush with rewritten
     * files.
     */
    public Flush refit(Flush flush, Snapshot table, Metadata metadata, Protocol protocol)
            throws IOException {
        WrittenLayout layout = flush.layout();
        WriteResult result = flush.result();
        if (result.isEmpty() || LayoutCheck.fits(layout.metadata(), metadata)) {
            return flush;
        }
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
            if (result.files().isEmpty()) {
                return new Flush(
                        WrittenLayout.of(metadata, layout.supplied(), layout.evolved()),
                        flush.tableVersion(),
                        result);
            }
        }
        if (!(result instanceof WriteResult.Rewritable rewritable)) {
            throw TableError.of(
                            options.table(),
                            "changed its columns, partitioning or constraints while rows were being written to it, and these rows cannot be converted")
                    .remedy("Undo that change, or run the job again from a point before them");
        }
        LOG.info(
                "Table {} changed while {} files were being written; rewriting them",
                options.table(),
                result.files().size());
        RowType rowType = TypeMapping.toFlink(layout.supplied());
        ReadPlan from = ReadPlan.of(options.table().location(), layout.metadata(), rowType);
        WritePlan to = WritePlan.of(files, rowType);
        try (TableWriter writer = TableWriter.open(storage, to, resources)) {
            for (AddFile file : result.files()) {
                copy(file, from, writer);
            }
            return new Flush(
                    WrittenLayout.of(metadata, layout.supplied(), layout.evolved()),
                    flush.tableVersion(),
                    rewritable.withFiles(writer.flush()));
        }
    }

    private void copy(AddFile file, ReadPlan plan, TableWriter writer) throws IOException {
        DataFileReader.forEachBatch(
                storage,
                plan,
                FileSlice.of(file),
                batch -> {
                    for (int i = 0; i < batch.size(); i++) {
                        writer.write(batch.row(i));
                    }
                });
    }
}
