package io.deltaj.benchmark.many;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.DistributionMode;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.flink.CatalogLoader;
import org.apache.iceberg.flink.sink.dynamic.DynamicIcebergSink;
import org.apache.iceberg.flink.sink.dynamic.DynamicRecord;
import org.apache.iceberg.flink.sink.dynamic.DynamicRecordGenerator;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes a {@link Spread} with Iceberg's dynamic sink at its best, and reads it back. */
final class IcebergTables {
    private static final Schema SCHEMA =
            new Schema(
                    Types.NestedField.required(1, Spread.KEY, Types.LongType.get()),
                    Types.NestedField.optional(2, "user_id", Types.LongType.get()),
                    Types.NestedField.optional(3, "country", Types.StringType.get()),
                    Types.NestedField.optional(4, "kind", Types.StringType.get()),
                    Types.NestedField.optional(5, "url", Types.StringType.get()),
                    Types.NestedField.optional(6, "price", Types.DecimalType.of(12, 2)),
                    Types.NestedField.optional(7, "score", Types.DoubleType.get()),
                    Types.NestedField.optional(8, "mobile", Types.BooleanType.get()),
                    Types.NestedField.optional(9, "ts", Types.TimestampType.withoutZone()));
    private static final Map<String, String> SNAPPY =
            Map.of("write.parquet.compression-codec", "snappy");

    private IcebergTables() {}

    /**
     * Its caches hold every table and never expire.
     *
     * @param shuffled whether each table has one writer. Otherwise every reader writes its own rows
     */
    static void write(DataStream<RowData> rows, Spread spread, Path warehouse, boolean shuffled) {
        DynamicIcebergSink.forInput(rows)
                .generator(new ToRecords(spread, shuffled))
                .catalogLoader(catalog(warehouse))
                .cacheMaxSize(10 * spread.tables())
                .cacheRefreshMs(Duration.ofHours(1).toMillis())
                .writeParallelism(rows.getParallelism())
                .append();
    }

    private static CatalogLoader catalog(Path warehouse) {
        return CatalogLoader.hadoop(
                "benchmark", new Configuration(), Map.of("warehouse", "file://" + warehouse));
    }

    /**
     * Creates the tables with their main branch, for which unshuffled writers would race and fail.
     */
    static void create(Spread spread, Path warehouse) {
        Catalog catalog = catalog(warehouse).loadCatalog();
        for (int i = 0; i < spread.tables(); i++) {
            catalog.createTable(
                            TableIdentifier.of(Spread.DATABASE, Spread.nameOf(i)),
                            SCHEMA,
                            PartitionSpec.unpartitioned(),
                            SNAPPY)
                    .newFastAppend()
                    .commit();
        }
    }

    static Spread.Reader reader(Path warehouse) {
        Catalog catalog = catalog(warehouse).loadCatalog();
        return table -> {
            List<RowData> rows = new ArrayList<>();
            try (CloseableIterable<Record> records =
                    IcebergGenerics.read(
                                    catalog.loadTable(TableIdentifier.of(Spread.DATABASE, table)))
                            .build()) {
                records.forEach(record -> rows.add(Spread.rowOf(record::getField)));
            }
            return rows.stream();
        };
    }

    private static final class ToRecords implements DynamicRecordGenerator<RowData> {
        private static final long serialVersionUID = 1L;

        private final Spread spread;
        private final boolean shuffled;

        /** One for each table, which is used again for each of its rows. */
        private transient DynamicRecord[] records = {};

        ToRecords(Spread spread, boolean shuffled) {
            this.spread = spread;
            this.shuffled = shuffled;
        }

        @Override
        public void open(OpenContext context) {
            records = new DynamicRecord[spread.tables()];
        }

        @Override
        public void generate(RowData row, Collector<DynamicRecord> out) {
            int table = spread.tableOf(row.getLong(0));
            if (records[table] == null) {
                records[table] =
                        recordOf(TableIdentifier.of(Spread.DATABASE, Spread.nameOf(table)), row);
            }
            records[table].setRowData(row);
            out.collect(records[table]);
        }

        private DynamicRecord recordOf(TableIdentifier name, RowData row) {
            PartitionSpec spec = PartitionSpec.unpartitioned();
            DynamicRecord record =
                    shuffled
                            ? new DynamicRecord(
                                    name, "main", SCHEMA, row, spec, DistributionMode.NONE, 1)
                            : new DynamicRecord(name, "main", SCHEMA, row, spec);
            if (spread.keyed()) {
                record.setUpsertMode(true);
                record.setEqualityFields(Set.of(Spread.KEY));
            }
            return record;
        }
    }
}
