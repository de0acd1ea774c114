package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.BinRewriter;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.stats.FileStats;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.OptionalLong;

/**
 * Takes rows out of their files: by a deletion vector where the table has them, else by copying the
 * other rows. A file without other rows just goes.
 */
final class RowRemover implements Closeable {
    private final Storage storage;
    private final Location root;
    private final Snapshot table;
    private final StatementEdits changes;
    private final boolean byVector;
    private final DeletionVectorWriter vectors;
    private final BinRewriter copier;

    RowRemover(WriterContext context, Snapshot table, StatementEdits changes) {
        this.storage = context.storage();
        this.root = context.options().location();
        this.table = table;
        this.changes = changes;
        this.byVector =
                TableFeature.DELETION_VECTORS.isActive(table.getProtocol(), table.getMetadata());
        this.vectors = new DeletionVectorWriter(storage, root);
        FileSettings settings =
                FileSettings.of(root, table.getMetadata(), table.getProtocol())
                        .withOptions(context.options())
                        .withClustering(table);
        this.copier =
                new BinRewriter(
                        storage, settings, context.resources(), rows -> changes.copiedRows += rows);
    }

    void remove(AddFile file, DeletionVector rows) throws IOException {
        DeletionVector gone = DeletionVectorReader.read(storage, root, file.deletionVector());
        long expected = gone.cardinality() + rows.cardinality();
        gone.addAll(rows);
        long rowCount = rowCount(storage, root, file);
        if (gone.cardinality() != expected || gone.next(rowCount) >= 0) {
            throw RowLevelWriter.changedMeanwhile(root, table, file.path());
        }
        changes.matchedRows += rows.cardinality();
        changes.replaced.add(file);
        if (expected == rowCount) {
            return;
        }
        if (byVector) {
            changes.marked.add(mark(file, vectors.write(gone), rowCount));
        } else {
            Bin rest = new Bin(List.of(file.withDeletionVector(DeletionVectorReader.inline(gone))));
            copier.concatenate(rest)
                    .outputs()
                    .forEach(copy -> changes.newFiles.add(copy.add().withDataChange(true)));
        }
    }

    /** Returns the entry of a file with a new vector, whose bounds may no longer be tight. */
    static AddFile mark(AddFile file, DeletionVectorDescriptor vector, long rowCount) {
        return file.withDataChange(true)
                .withDeletionVector(vector)
                .withStats(FileStats.withWideBounds(file.stats(), rowCount));
    }

    static long rowCount(Storage storage, Location root, AddFile file) throws IOException {
        OptionalLong known = FileStats.numRecords(file);
        if (known.isPresent()) {
            return known.getAsLong();
        }
        try (InputFile in = storage.open(root.resolveUri(file.path()))) {
            return ParquetFooter.read(in).rowCount();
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
