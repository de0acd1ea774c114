package io.deltaj.flink.data.rewrite;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.file.FileLayout;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.file.NewFile;
import io.deltaj.flink.data.file.RollingWriter;
import io.deltaj.flink.data.key.RangeTag;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.sort.BatchSorter;
import io.deltaj.flink.data.sort.KeyedBatch;
import io.deltaj.flink.data.sort.SortedRows;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.LongVector;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Copies the live rows of a bin into new files, as column batches, with their row ids and commit
 * versions. If the copy fails, the new files are deleted.
 */
@Internal
public final class BinRewriter {
    private final Storage storage;
    private final FileSettings settings;
    private final FileLayout layout;
    private final ReadPlan plan;
    private final WriterResources resources;
    private final Progress progress;

    /**
     * Called for each batch with the number of rows written. It may throw to cancel the rewrite.
     */
    @FunctionalInterface
    public interface Progress {
        void written(int rows) throws IOException;
    }

    /** Takes the settings of the snapshot that the bins come from. */
    public BinRewriter(
            Storage storage, FileSettings settings, WriterResources resources, Progress progress) {
        this.storage = storage;
        this.settings = settings;
        this.layout = FileLayout.ofData(settings, true);
        this.resources = resources;
        this.progress = progress;
        List<MetadataColumn> tracking =
                layout.hasRowIds()
                        ? List.of(MetadataColumn.ROW_ID, MetadataColumn.ROW_COMMIT_VERSION)
                        : List.of();
        this.plan =
                ReadPlan.of(
                                settings.root(),
                                settings.metadata(),
                                TypeMapping.toFlink(layout.storedColumns()))
                        .withMetadataColumns(tracking);
    }

    /** Keeps the rows' order. Every new file but the last has at least the target size. */
    public RewrittenBin concatenate(Bin bin) throws IOException {
        // The bin was packed to the target size, and a small excess must not become another file.
        FileLayout withHeadroom =
                FileLayout.ofData(settings.withTargetFileSize(2 * settings.targetFileSize()), true);
        ColumnBatch scratch = ColumnBatch.of(layout.fields());
        try (RollingWriter out = new RollingWriter(storage, withHeadroom, bin.partitionValues())) {
            List<Long> liveRows =
                    read(
                            bin,
                            batch -> write(batch.liveRows(scratch), out, resources.memoryBudget()));
            return new RewrittenBin(bin, liveRows, takeFiles(out, bin), false, null);
        }
    }

    /** Sorts the rows along the Z-curve of these columns, given by logical path. */
    public RewrittenBin zOrder(Bin bin, List<List<String>> columns) throws IOException {
        ZOrder curve = ZOrder.sample(settings, columns, new BinReader(storage, bin, progress));
        List<Field> fields = new ArrayList<>(layout.fields());
        fields.add(RowOrder.ORDINAL);
        long half = resources.memoryBudget() / 2;
        boolean deletesMayRace =
                TableFeature.DELETION_VECTORS.isActive(settings.protocol(), settings.metadata());
        try (BatchSorter sorter =
                        new BatchSorter(
                                fields, resources.temporaryDirectory(), layout.batchBytes(), half);
                RollingWriter out = new RollingWriter(storage, layout, bin.partitionValues());
                RowOrder.Writer order =
                        deletesMayRace ? new RowOrder.Writer(storage, settings.root()) : null) {
            SortFeeder feeder = new SortFeeder(sorter, curve, half);
            List<Long> liveRows = read(bin, feeder::add);
            try (SortedRows sorted = sorter.sorted()) {
                for (KeyedBatch batch = sorted.next(); batch != null; batch = sorted.next()) {
                    ColumnBatch rows = batch.rows();
                    int last = rows.columnCount() - 1;
                    List<ColumnVector> stored =
                            IntStream.range(0, last).mapToObj(rows::column).toList();
                    write(new ColumnBatch(stored, rows.size()), out, half);
                    if (order != null) {
                        order.write(rows.column(last));
                    }
                }
            }
            out.finishFile();
            String orderFile = order == null ? null : order.finish();
            return new RewrittenBin(bin, liveRows, takeFiles(out, bin), true, orderFile);
        }
    }

    private List<Long> read(Bin bin, BinReader.Consumer consumer) throws IOException {
        List<Long> liveRows = new BinReader(storage, bin, progress).read(plan, consumer);
        for (int i = 0; i < liveRows.size(); i++) {
            Bin.checkLiveRows(settings.root(), bin.files().get(i), liveRows.get(i));
        }
        return liveRows;
    }

    private void write(ColumnBatch batch, RollingWriter out, long memory) throws IOException {
        out.write(batch, 0, batch.size());
        if (out.memorySize() > Math.max(memory, layout.batchBytes())) {
            out.freeMemory();
        }
        progress.written(batch.size());
    }

    private static List<NewFile> takeFiles(RollingWriter out, Bin bin) throws IOException {
        return out.takeFiles().stream()
                .map(
                        file ->
                                new NewFile(
                                        RangeTag.inherit(file.add(), bin.files())
                                                .withDataChange(false),
                                        file.rowCount()))
                .toList();
    }

    /** Hands rows to a sorter, each with its key and its ordinal. */
    private static final class SortFeeder {
        private final BatchSorter sorter;
        private final ZOrder curve;
        private final long memory;
        private long ordinal;

        SortFeeder(BatchSorter sorter, ZOrder curve, long memory) {
            this.sorter = sorter;
            this.curve = curve;
            this.memory = memory;
        }

        void add(RowBatch batch) throws IOException {
            ColumnBatch source = batch.vectors();
            long[] keys = curve.keys(batch);
            for (int i = 0; i < batch.size(); i++) {
                ColumnBatch target = sorter.batch();
                for (int column = 0; column < source.columnCount(); column++) {
                    target.column(column).appendFrom(source.column(column), batch.position(i));
                }
                ((LongVector) target.column(source.columnCount())).append(ordinal++);
                target.endRow();
                // Pass each row's own size: the sort may bring many long rows into one batch.
                sorter.added(keys[i], Math.toIntExact(source.dataSize(batch.position(i), 1)));
            }
            if (sorter.memorySize() > memory) {
                sorter.spill();
            }
        }
    }
}
