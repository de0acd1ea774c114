package io.deltaj.flink.source;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.schema.ParquetSchemas;
import io.deltaj.parquet.Compression;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.LongVector;
import io.deltaj.parquet.write.ParquetWriter;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.testing.TestTables.Table;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Writes a file of ids with small row groups, so that a small split size cuts it. */
final class RowGroups {
    private RowGroups() {}

    static AddFile write(Table table, long from, long until, int perGroup) throws IOException {
        List<Field> fields = ParquetSchemas.fields(table.snapshot().getSchema());
        Storage storage = table.log().storage();
        Location file = table.log().root().child("groups-" + from + ".parquet");
        try (ParquetWriter out =
                new ParquetWriter(storage.create(file), fields, Compression.SNAPPY)) {
            for (long first = from; first < until; first += perGroup) {
                ColumnBatch batch = ColumnBatch.of(fields);
                for (long id = first; id < first + perGroup; id++) {
                    ((LongVector) batch.column(0)).append(id);
                    batch.endRow();
                }
                out.write(batch);
                out.flushRowGroup();
            }
            out.finish();
        }
        return AddFile.of(file.name(), Map.of(), storage.status(file).orElseThrow().size(), 0);
    }
}
