package io.deltaj.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.Table;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterator;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.testing.TestTables;

import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

class KernelReadsCommitsTest {
    private final Engine engine = DefaultEngine.create(new Configuration());
    @TempDir Path folder;

    @Test
    void plainTableThatGainsEveryFeatureStaysReadable() throws IOException {
        TestTables.Table table = TestTables.create(folder, "id INT, city STRING", "city");
        table.append(row(1, "Oslo"), row(2, "Oslo"), row(3, "Rome"));
        new AlterTable(table.log())
                .setProperties(
                        Map.of(
                                "delta.columnMapping.mode", "name",
                                "delta.enableChangeDataFeed", "true",
                                "delta.enableDeletionVectors", "true",
                                "delta.enableInCommitTimestamps", "true",
                                "delta.enableRowTracking", "true",
                                "delta.enableTypeWidening", "true"))
                .commit();
        new AlterTable(table.log())
                .renameColumn(List.of("city"), "home town")
                .changeType(List.of("id"), PrimitiveType.LONG)
                .commit();
        table.append(row(4L, "Rome"));
        table.delete(row -> row.getField(0).equals(2L));
        table.log().awaitMaintenance();

        Snapshot snapshot = Table.forPath(engine, folder.toString()).getLatestSnapshot(engine);

        assertThat(snapshot.getSchema().fieldNames()).containsExactly("id", "home town");
        assertThat(snapshot.getTimestamp(engine))
                .isEqualTo(table.log().getCommitInfoAt(5).inCommitTimestamp());
        assertThat(snapshot.getDomainMetadata(RowIds.DOMAIN))
                .hasValue("{\"rowIdHighWaterMark\":3}");
        assertThat(rows(snapshot)).containsExactlyInAnyOrder("1 Oslo", "3 Rome", "4 Rome");
    }

    private static org.apache.flink.types.Row row(Object... values) {
        return org.apache.flink.types.Row.of(values);
    }

    private List<String> rows(Snapshot snapshot) throws IOException {
        Scan scan = snapshot.getScanBuilder().build();
        Row state = scan.getScanState(engine);
        List<String> rows = new ArrayList<>();
        for (Row file : flatten(scan.getScanFiles(engine))) {
            CloseableIterator<ColumnarBatch> stored =
                    engine.getParquetHandler()
                            .readParquetFiles(
                                    Utils.singletonCloseableIterator(
                                            InternalScanFileUtils.getAddFileStatus(file)),
                                    ScanStateRow.getPhysicalDataReadSchema(state),
                                    Optional.empty())
                            .map(FileReadResult::getData);
            for (Row row : flatten(Scan.transformPhysicalData(engine, state, file, stored))) {
                rows.add(row.getLong(0) + " " + row.getString(1));
            }
        }
        return rows;
    }

    private static List<Row> flatten(CloseableIterator<FilteredColumnarBatch> batches) {
        return batches.toInMemoryList().stream()
                .flatMap(batch -> batch.getRows().toInMemoryList().stream())
                .toList();
    }
}
