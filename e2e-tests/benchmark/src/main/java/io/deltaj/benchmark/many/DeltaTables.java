package io.deltaj.benchmark.many;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.sync.DeltaSyncSink;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.row.RowRecord;

import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Spliterators;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;

/** Writes a {@link Spread} with {@link DeltaSyncSink}, and reads it back. */
final class DeltaTables {
    private DeltaTables() {}

    static void write(DataStream<RowData> rows, Spread spread, Map<String, String> catalog) {
        rows.sinkTo(DeltaSyncSink.builder(catalog, new ToEvents(spread)).build());
    }

    static Map<String, String> warehouse(Path folder) {
        return Map.of("warehouse", folder.toString());
    }

    static Path folderOf(Path warehouse, String table) {
        return warehouse.resolve(Spread.DATABASE + ".db").resolve(table);
    }

    static Spread.Reader reader(Path warehouse) {
        return table -> {
            CloseableIterator<RowRecord> records =
                    DeltaLog.forTable(folderOf(warehouse, table).toString()).update().open();
            return StreamSupport.stream(Spliterators.spliteratorUnknownSize(records, 0), false)
                    .map(record -> Spread.rowOf(record::get))
                    .onClose(records::close);
        };
    }

    private static final class ToEvents implements FlatMapFunction<RowData, SyncEvent> {
        private static final long serialVersionUID = 1L;

        private final Spread spread;
        private final SourceSchema schema;
        private final SourceTable[] names;

        ToEvents(Spread spread) {
            this.spread = spread;
            this.schema =
                    SourceSchema.of(
                            Spread.ROW_TYPE, spread.keyed() ? List.of(Spread.KEY) : List.of());
            this.names =
                    IntStream.range(0, spread.tables())
                            .mapToObj(i -> SourceTable.of(Spread.DATABASE, Spread.nameOf(i)))
                            .toArray(SourceTable[]::new);
        }

        @Override
        public void flatMap(RowData row, Collector<SyncEvent> out) {
            out.collect(SyncEvent.row(names[spread.tableOf(row.getLong(0))], schema, row));
        }
    }
}
