package io.deltaj.flink.data.sort;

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

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Sorted rows in a temporary Parquet file, with the key as last column. Closing deletes it. */
final class SpillFile implements Closeable {
    private final Storage disk = Storage.of(Map.of());
    private final List<Field> fields = new ArrayList<>();
    private final Path path;

    SpillFile(List<Field> rowFields, Path directory) {
        for (Field field : rowFields) {
            fields.add(new Field("c" + fields.size(), field.type(), field.nullable(), null));
        }
        fields.add(Field.required("key", FieldType.Simple.INT64));
        this.path = directory.resolve("deltaj-spill-" + UUID.randomUUID());
    }

    /** Writes row groups of about this many bytes, since a reader holds one at a time in memory. */
    void write(SortedRows rows, long groupBytes) throws IOException {
        try (ParquetWriter writer =
                new ParquetWriter(disk.create(Location.of(path)), fields, Compression.SNAPPY)) {
            long pending = 0;
            for (KeyedBatch batch = rows.next(); batch != null; batch = rows.next()) {
                List<ColumnVector> columns = columns(batch.rows());
                columns.add(batch.keys());
                writer.write(new ColumnBatch(columns, batch.size()));
                pending += batch.rows().dataSize();
                if (pending >= groupBytes) {
                    writer.flushRowGroup();
                    pending = 0;
                }
            }
            writer.finish();
        }
    }

    SortedRows read() throws IOException {
        ParquetReader reader =
                ParquetReader.open(
                        disk.open(Location.of(path)),
                        fields,
                        ReadOptions.DEFAULT.withReuseBatches(true));
        return new SortedRows() {
            @Override
            public @Nullable KeyedBatch next() throws IOException {
                ColumnBatch batch = reader.next();
                if (batch == null) {
                    return null;
                }
                ColumnBatch rows = new ColumnBatch(columns(batch), batch.size());
                return new KeyedBatch(rows, (LongVector) batch.column(fields.size() - 1));
            }

            @Override
            public void close() throws IOException {
                reader.close();
            }
        };
    }

    private List<ColumnVector> columns(ColumnBatch batch) {
        List<ColumnVector> columns = new ArrayList<>(fields.size());
        for (int i = 0; i < fields.size() - 1; i++) {
            columns.add(batch.column(i));
        }
        return columns;
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(path);
    }
}
