package io.deltaj.benchmark.growth;

import io.deltaj.benchmark.Figures;
import io.deltaj.benchmark.TrialArguments;
import io.deltaj.benchmark.WorkFolders;
import io.deltaj.benchmark.connector.Events;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.stats.FileStats;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;

/**
 * The most heap that one writer holds while it writes and flushes, seen after many full
 * collections.
 */
public final class WriterMemory {
    private static final long BUDGET_MB = 32;
    private static final int SAMPLES = 40;
    private static final long FLUSH_SAMPLE_MILLIS = 10;
    private static final long PARTITIONS = 100;
    private static final int USER_ID = 1;

    private WriterMemory() {}

    public static void main(String[] args) throws Exception {
        TrialArguments arguments = TrialArguments.parse(args);
        long[] rows = arguments.sizes(1_000_000);
        Path folder = arguments.folder();
        String title = "Heap of a writer with a " + BUDGET_MB + " MB buffer";
        // Loads the classes, whose heap is not the writer's.
        peak(folder, SAMPLES, 1);
        Figures.printGrowth(
                title,
                rows[0],
                "rows",
                "MB",
                new double[] {peak(folder, rows[0], 1), peak(folder, rows[1], 1)});
        Figures.printGrowth(
                title,
                PARTITIONS,
                "partitions",
                "MB",
                new double[] {
                    peak(folder, rows[0], PARTITIONS), peak(folder, rows[0], 10 * PARTITIONS)
                });
    }

    private static double peak(Path folder, long rows, long partitions) throws Exception {
        WorkFolders.delete(folder);
        DeltaLog log =
                DeltaLog.forTable(Files.createDirectories(folder).resolve("table").toString());
        RowType type =
                (RowType)
                        LogicalTypeParser.parse(
                                "ROW<" + Events.FLAT_COLUMNS + ">",
                                WriterMemory.class.getClassLoader());
        Metadata metadata =
                Metadata.of(TypeMapping.toDelta(log.root(), type), List.of("user_id"), Map.of());
        TableOptions options = TableOptions.of(Map.of("path", log.getPath()));
        WritePlan plan =
                WritePlan.of(
                        FileSettings.of(options, log.update(), metadata, Protocol.of(1, 2)), type);
        Events events = new Events();
        long idle = liveHeap();
        long peak = idle;
        try (TableWriter writer =
                TableWriter.open(
                        log.storage(), plan, new WriterResources(BUDGET_MB << 20, folder))) {
            for (long i = 1; i <= rows; i++) {
                GenericRowData row = events.flat(i, 0);
                row.setField(USER_ID, row.getLong(USER_ID) % partitions);
                writer.write(row);
                if (i % (rows / SAMPLES) == 0) {
                    peak = Math.max(peak, liveHeap());
                }
            }
            FutureTask<List<AddFile>> flush = new FutureTask<>(writer::flush);
            new Thread(flush).start();
            while (!flush.isDone()) {
                peak = Math.max(peak, liveHeap());
                Thread.sleep(FLUSH_SAMPLE_MILLIS);
            }
            long written =
                    flush.get().stream()
                            .mapToLong(file -> FileStats.numRecords(file).orElseThrow())
                            .sum();
            if (written != rows) {
                throw new IllegalStateException("Wrote " + written + " rows, not " + rows);
            }
        }
        return (double) (peak - idle) / (1 << 20);
    }

    private static long liveHeap() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
