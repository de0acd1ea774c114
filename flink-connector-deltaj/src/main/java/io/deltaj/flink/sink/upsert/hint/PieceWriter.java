package io.deltaj.flink.sink.upsert.hint;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.write.ChangeWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.storage.Storage;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;

/** Copies rows of data files into change files, in pieces of a bounded number of rows. */
@Internal
public final class PieceWriter {
    /** Smaller pieces are quicker to redo after a lost race, but make more files. */
    private static final long PIECE_ROWS = 1 << 16;

    private static final List<List<ChangeType>> RETRACTIONS_FIRST =
            List.of(
                    List.of(ChangeType.DELETE, ChangeType.UPDATE_PREIMAGE),
                    List.of(ChangeType.INSERT, ChangeType.UPDATE_POSTIMAGE));

    private final Storage storage;
    private final ReadPlan readPlan;
    private final WritePlan writePlan;
    private final WriterResources resources;

    public PieceWriter(KeyedTable table, FileSettings files, WriterResources resources) {
        this.storage = table.log().storage();
        this.readPlan = ReadPlan.of(table.log().root(), table.metadata());
        this.writePlan = WritePlan.of(files, readPlan.producedType());
        this.resources = resources;
    }

    /** The live rows of one file that are all old or all new: some in updates, and the others. */
    private record Source(AddFile file, ChangeType alone, ChangeType inUpdate) {}

    /**
     * Writes rows of every type.
     *
     * @param entries gives the entry of each file that has such rows
     */
    public List<ChangePiece> write(Map<ChangeType, RowSet> rows, Function<String, AddFile> entries)
            throws IOException {
        Function<ChangeType, RowSet> ofType = type -> Objects.requireNonNull(rows.get(type));
        List<Source> sources = new ArrayList<>();
        for (List<ChangeType> types : RETRACTIONS_FIRST) {
            types.stream()
                    .flatMap(type -> ofType.apply(type).paths().stream())
                    .distinct()
                    .forEach(
                            path ->
                                    sources.add(
                                            new Source(
                                                    entries.apply(path),
                                                    types.get(0),
                                                    types.get(1))));
        }
        // A piece has a file for each of its partitions, so each partition's rows stay together.
        sources.sort(
                Comparator.comparing(
                        source -> new TreeMap<>(Bin.partitionOf(source.file())).toString()));

        try (Output output = new Output()) {
            for (Source source : sources) {
                String path = source.file().key().path();
                DeletionVector updated = ofType.apply(source.inUpdate()).in(path);
                DeletionVector all = updated.copy();
                all.addAll(ofType.apply(source.alone()).in(path));
                DataFileReader.forEachBatch(
                        storage,
                        readPlan,
                        source.file(),
                        all,
                        batch -> output.copy(batch, source, path, updated));
            }
            return output.finish();
        }
    }

    private final class Output implements Closeable {
        private final ChangeWriter writer = ChangeWriter.open(storage, writePlan, resources);
        private final List<ChangePiece> pieces = new ArrayList<>();
        private Map<ChangeType, RowSet> rows = new EnumMap<>(ChangeType.class);
        private long count;

        void copy(RowBatch batch, Source source, String path, DeletionVector updated)
                throws IOException {
            DeletionVector alone = new DeletionVector();
            DeletionVector inUpdates = new DeletionVector();
            for (int i = 0; i < batch.size(); i++) {
                long row = batch.rowIndex(i);
                boolean isUpdated = updated.contains(row);
                (isUpdated ? inUpdates : alone).add(row);
                writer.write(batch.row(i), isUpdated ? source.inUpdate() : source.alone());
            }
            rows.computeIfAbsent(source.alone(), type -> new RowSet()).addAll(path, alone);
            rows.computeIfAbsent(source.inUpdate(), type -> new RowSet()).addAll(path, inUpdates);
            count += batch.size();
            if (count >= PIECE_ROWS) {
                endPiece();
            }
        }

        List<ChangePiece> finish() throws IOException {
            if (count > 0) {
                endPiece();
            }
            return pieces;
        }

        private void endPiece() throws IOException {
            pieces.add(new ChangePiece(writer.flush(), rows));
            rows = new EnumMap<>(ChangeType.class);
            count = 0;
        }

        @Override
        public void close() throws IOException {
            writer.close();
        }
    }
}
