package io.deltaj.flink.data.rewrite;

import io.deltaj.log.dv.DeletionVector;
import io.deltaj.parquet.Compression;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.read.ParquetReader;
import io.deltaj.parquet.read.ReadOptions;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.LongVector;
import io.deltaj.parquet.write.ParquetWriter;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.UUID;

/**
 * A side file with the ordinal of each sorted row. It is read only if rows were deleted during the
 * sort, to find them in the new files, and is deleted after the commit.
 */
final class RowOrder {
    static final Field ORDINAL = Field.required("ordinal", FieldType.Simple.INT64);
    private static final String FOLDER = "_deltaj/optimize/";
    private static final long ROW_GROUP_BYTES = 4 << 20;

    private RowOrder() {}

    /** Returns the positions, over all outputs, of the rows with these ordinals. */
    static DeletionVector positions(Storage storage, Location file, DeletionVector ordinals)
            throws IOException {
        DeletionVector positions = new DeletionVector();
        ReadOptions options = ReadOptions.DEFAULT.withReuseBatches(true);
        try (ParquetReader in = ParquetReader.open(storage.open(file), List.of(ORDINAL), options)) {
            for (ColumnBatch batch = in.next(); batch != null; batch = in.next()) {
                LongVector stored = (LongVector) batch.column(0);
                for (int row = 0; row < batch.size(); row++) {
                    if (ordinals.contains(stored.get(row))) {
                        positions.add(batch.firstRowIndex() + row);
                    }
                }
            }
        }
        return positions;
    }

    /** Closing discards an unfinished file. */
    static final class Writer implements Closeable {
        private final String name = FOLDER + UUID.randomUUID() + ".order";
        private final ParquetWriter out;

        Writer(Storage storage, Location root) throws IOException {
            out =
                    new ParquetWriter(
                            storage.create(root.child(name)), List.of(ORDINAL), Compression.SNAPPY);
        }

        void write(ColumnVector ordinals) throws IOException {
            out.write(new ColumnBatch(List.of(ordinals), ordinals.size()));
            if (out.memorySize() > ROW_GROUP_BYTES) {
                out.flushRowGroup();
            }
        }

        /** Returns the file's name in the table. */
        String finish() throws IOException {
            out.finish();
            return name;
        }

        @Override
        public void close() throws IOException {
            out.close();
        }
    }
}
