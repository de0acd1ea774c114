package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.BinRewriter;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.feature.TableFeature;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/**
 * Deletes matched rows from their files: with a deletion vector if the table has them enabled,
 * otherwise by copying the remaining rows to a new file. A file without remaining rows is removed.
 */
final class RowRemover implements Closeable {
    private final DeltaLog log;
    private final Snapshot table;
    private final StatementEdits changes;
    private final boolean byVector;
    private final DeletionVectorWriter vectors;
    private final BinRewriter copier;

    RowRemover(
            WriterContext context, Snapshot table, FileSettings settings, StatementEdits changes) {
        this.log = context.log();
        this.table = table;
        this.changes = changes;
        this.byVector =
                TableFeature.DELETION_VECTORS.isActive(table.getProtocol(), table.getMetadata());
        this.vectors = new DeletionVectorWriter(log.storage(), log.root());
        this.copier =
                new BinRewriter(
                        log.storage(),
                        settings,
                        context.resources(),
                        rows -> changes.copiedRows += rows);
    }

    void remove(AddFile entry, DeletionVector rows) throws IOException {
        FileVersion file = new FileVersion(log, entry);
        DeletionVector gone = file.deletedWith(rows);
        long rowCount = file.rowCount();
        if (file.hasDeletedAnyOf(rows) || gone.next(rowCount) >= 0) {
            throw RowEditor.changedMeanwhile(log.root(), table, entry.path());
        }
        changes.matchedRows += rows.cardinality();
        if (byVector || gone.cardinality() == rowCount) {
            changes.deletions.add(file.delete(rows, rowCount, vectors));
        } else {
            changes.deletions.add(new FileDeletion(entry, null));
            Bin rest =
                    new Bin(List.of(entry.withDeletionVector(DeletionVectorReader.inline(gone))));
            copier.concatenate(rest)
                    .outputs()
                    .forEach(copy -> changes.newFiles.add(copy.add().withDataChange(true)));
        }
    }

    void finish() throws IOException {
        vectors.finish();
    }

    @Override
    public void close() throws IOException {
        vectors.close();
    }
}
