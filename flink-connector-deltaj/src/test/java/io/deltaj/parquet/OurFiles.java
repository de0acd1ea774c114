package io.deltaj.parquet;

import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.ParquetSchemas;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.VectorValues;
import io.deltaj.parquet.read.ParquetReader;
import io.deltaj.parquet.read.ReadOptions;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.write.ParquetWriter;
import io.deltaj.parquet.write.WrittenFile;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.testing.RowText;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Writes and reads rows of plain Java values with deltaj's own writer and reader. */
final class OurFiles {
    static final Storage STORAGE = Storage.of(Map.of());

    private OurFiles() {}

    static List<Object> row(Object... values) {
        return Arrays.asList(values);
    }

    static StructType column(DataType type) {
        return StructType.of().add("c", type);
    }

    static List<List<Object>> rowsOf(Object... values) {
        return Arrays.stream(values).map(value -> row(value)).toList();
    }

    static ColumnBatch batch(StructType schema, List<?> rows) {
        ColumnBatch batch = ColumnBatch.of(ParquetSchemas.fields(schema));
        rows.forEach(row -> VectorValues.append(batch.asStruct(), schema, row));
        return batch;
    }

    static ParquetWriter writer(Path file, StructType schema, Compression codec)
            throws IOException {
        return new ParquetWriter(
                STORAGE.create(Location.of(file)), ParquetSchemas.fields(schema), codec);
    }

    static WrittenFile write(Path file, StructType schema, List<?> rows) throws IOException {
        return write(file, schema, rows, Compression.SNAPPY, Integer.MAX_VALUE);
    }

    static WrittenFile write(
            Path file, StructType schema, List<?> rows, Compression codec, int groupRows)
            throws IOException {
        ColumnBatch batch = batch(schema, rows);
        try (ParquetWriter writer = writer(file, schema, codec)) {
            for (long from = 0; from < rows.size(); from += groupRows) {
                writer.write(batch, (int) from, (int) Math.min(groupRows, rows.size() - from));
                writer.flushRowGroup();
            }
            return writer.finish();
        }
    }

    static InputFile open(Path file) throws IOException {
        return STORAGE.open(Location.of(file));
    }

    static List<Object> read(Path file, StructType schema) throws IOException {
        return read(open(file), schema, ReadOptions.DEFAULT);
    }

    /** Batches that must stay valid are looked at only after the reader is closed. */
    static List<Object> read(InputFile file, StructType schema, ReadOptions options)
            throws IOException {
        List<Object> rows = new ArrayList<>();
        List<ColumnBatch> kept = new ArrayList<>();
        try (ParquetReader reader =
                ParquetReader.open(file, ParquetSchemas.fields(schema), options)) {
            for (ColumnBatch batch = reader.next(); batch != null; batch = reader.next()) {
                if (options.reuseBatches()) {
                    rows.addAll(rows(batch, schema));
                } else {
                    kept.add(batch);
                }
            }
        }
        kept.forEach(batch -> rows.addAll(rows(batch, schema)));
        return rows;
    }

    static List<Object> rows(ColumnBatch batch, StructType schema) {
        List<Object> rows = new ArrayList<>();
        for (int row = 0; row < batch.size(); row++) {
            rows.add(VectorValues.get(batch.asStruct(), schema, row));
        }
        return rows;
    }

    /** Returns rows in a form that compares byte arrays by content. */
    static List<String> lines(List<?> rows) {
        return rows.stream().map(RowText::of).toList();
    }
}
