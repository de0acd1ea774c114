package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.mode.Subtask;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Step;

import org.apache.flink.table.data.RowData;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * Appends rejected events to {@link TargetNames#strays}. Each mirror has its own files there, since
 * appends need no order.
 */
final class Strays implements Closeable {
    private final ProjectedTable table;
    private final OpenFiles files;
    private final TableInput input;

    /** Opens the table, and creates it if it is missing. */
    Strays(SyncSpec spec, WriterResources resources, TrailStore trails, Subtask subtask) {
        TargetEntry entry = new TargetEntry(spec.directory(), spec.names().strays());
        if (entry.find().isEmpty()) {
            entry.create(ref -> RejectsTable.definition());
        }
        TableRef ref = entry.require();
        this.table = new ProjectedTable(spec, ref, false, trails);
        this.files = new OpenFiles(table, new SourceOrder(table), resources, subtask);
        // The job's options are for its mirrors. A row that this table refuses has nowhere to go.
        this.input =
                new TableInput(
                        TableOptions.of(ref, Map.of()),
                        TypeMapping.toFlink(RejectsTable.SCHEMA),
                        PrimaryKey.NONE,
                        spec.timeZone());
    }

    void write(RowData rejected) throws IOException {
        files.write(input, rejected, List.of(), List.of(), null);
    }

    List<Step> flush() throws IOException {
        files.closeFiles();
        return table.takeSteps();
    }

    long bufferedBytes() {
        return files.bufferedBytes();
    }

    @Override
    public void close() throws IOException {
        files.close();
    }
}
