package io.deltaj.flink.sync.mirror;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.testing.SyncDriver;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A sink of many tables without a job: a mirror for each table, and the stages behind them. */
final class Mirrors implements AutoCloseable {
    static final SourceTable ORDERS = SourceTable.of("shop", "orders");

    static final int KEYS = 256;
    static final int RING_BYTES = 100_000;

    final SyncSpec spec;
    final SyncDriver driver;
    private TrailStore trails = newTrails();
    private final Map<TableName, TableMirror> mirrors = new LinkedHashMap<>();

    Mirrors(Path warehouse, String... keysAndValues) {
        this(optionsOf(warehouse, keysAndValues));
    }

    Mirrors(Map<String, String> options) {
        this.spec = SyncSpec.parse(options, null);
        this.driver = new SyncDriver(spec);
    }

    private static TrailStore newTrails() {
        return new TrailStore(WriterResources.standalone().temporaryDirectory(), RING_BYTES, KEYS);
    }

    private static Map<String, String> optionsOf(Path warehouse, String... keysAndValues) {
        Map<String, String> options = new HashMap<>(Map.of("warehouse", warehouse.toString()));
        for (int i = 0; i < keysAndValues.length; i += 2) {
            options.put(keysAndValues[i], keysAndValues[i + 1]);
        }
        return options;
    }

    static SourceSchema schema(String columns, String... key) {
        return SourceSchema.of(TestTables.rowType(columns), key);
    }

    static SyncEvent.RowChange insert(SourceSchema schema, Object... values) {
        return change(ORDERS, RowKind.INSERT, schema, values);
    }

    static SyncEvent.RowChange update(SourceSchema schema, Object... values) {
        return change(ORDERS, RowKind.UPDATE_AFTER, schema, values);
    }

    static SyncEvent.RowChange delete(SourceSchema schema, Object... values) {
        return change(ORDERS, RowKind.DELETE, schema, values);
    }

    /** Its row is binary, as after a shuffle. */
    static SyncEvent.RowChange change(
            SourceTable table, RowKind kind, SourceSchema schema, Object... values) {
        RowType type = schema.rowType();
        RowData row = TestTables.toInternal(type, List.of(Row.ofKind(kind, values))).get(0);
        return SyncEvent.row(table, schema, new RowDataSerializer(type).toBinaryRow(row).copy());
    }

    TableMirror mirrorOf(SourceTable source) {
        TableName target = spec.names().targetOf(source);
        return mirrors.computeIfAbsent(
                spec.directory().metastore().namesAreFolders() ? target : target.folded(),
                name ->
                        new TableMirror(
                                spec, target, WriterResources.standalone(), trails, true, false));
    }

    Mirrors apply(SyncEvent... events) throws IOException {
        for (SyncEvent event : events) {
            mirrorOf(event.table()).apply(event);
        }
        return this;
    }

    SyncDriver.Checkpoint barrier() throws IOException {
        for (TableMirror mirror : mirrors.values()) {
            driver.add(mirror.flush(false));
        }
        return driver.barrier();
    }

    /** Applies events, and completes a checkpoint. */
    Mirrors commit(SyncEvent... events) throws IOException {
        apply(events).barrier();
        driver.complete();
        return this;
    }

    void evictSettled() throws IOException {
        for (TableName name : List.copyOf(mirrors.keySet())) {
            if (mirrors.get(name).isSettled()) {
                mirrors.remove(name).close();
            }
        }
    }

    void restore(SyncDriver.Checkpoint checkpoint) throws IOException {
        closeMirrors();
        trails = newTrails();
        driver.restore(checkpoint);
    }

    Optional<TableRef> find(SourceTable source) {
        TableName name = spec.names().targetOf(source);
        return spec.directory().find(name.database(), name.table());
    }

    Table table(SourceTable source) {
        return new Table(find(source).orElseThrow().open());
    }

    Table orders() {
        return table(ORDERS);
    }

    /** Returns the rows of the orders as sorted text. */
    List<String> rows() {
        return orders().rows().stream().map(Mirrors::text).sorted().toList();
    }

    static String text(Row row) {
        return row.toString().substring(2).replaceAll("^\\[|]$", "");
    }

    /** Returns the reason, kind and JSON of each rejected row of the orders. */
    List<String> rejected() {
        return rejectedIn(RejectsTable.of(find(ORDERS).orElseThrow()));
    }

    List<String> strays() {
        return find(null).map(Mirrors::rejectedIn).orElse(List.of());
    }

    private static List<String> rejectedIn(TableRef table) {
        return new Table(table.open())
                .rows().stream()
                        .map(row -> row.getField(1) + " " + row.getField(2) + " " + row.getField(3))
                        .toList();
    }

    private void closeMirrors() throws IOException {
        for (TableMirror mirror : mirrors.values()) {
            mirror.close();
        }
        mirrors.clear();
        trails.close();
    }

    @Override
    public void close() throws IOException {
        closeMirrors();
        driver.close();
    }
}
