package io.deltaj.flink.sink.writer;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.committable.WrittenLayout;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.mode.TargetTable;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.Collection;
import java.util.List;

/**
 * One writing subtask. It looks at the table again at the first row after each flush, so that
 * changed columns and constraints take effect within one checkpoint, and neither a barrier nor an
 * idle writer waits for the log.
 */
@Internal
public final class DeltaSinkWriter implements CommittingSinkWriter<RowData, Flush> {
    private static final int ROWS_PER_MEMORY_SAMPLE = 1024;

    private final SinkSpec spec;
    private final RowType rowType;
    private final TargetTable table;
    private final DeltaLog log;
    private final WriterResources resources;
    private final OpenWriters.Writer self;
    private final Counter rowsSent;
    private final Counter bytesSent;

    private Metadata seen;
    private WrittenLayout layout;
    private Protocol protocol;
    private final ModeWriter writer;
    private long tableVersion;
    private long rowsSinceFlush;
    private boolean ended;
    private volatile long bufferedBytes;

    /** Takes the type of the rows as they arrive, whose fields are those of the spec's row type. */
    public DeltaSinkWriter(SinkSpec spec, RowType rowType, WriterInitContext context)
            throws IOException {
        this.spec = spec;
        this.rowType = rowType;
        this.table = new TargetTable(spec);
        this.log = spec.openLog();
        this.resources = TaskResources.of(context, spec.options());
        this.rowsSent = context.metricGroup().getNumRecordsSendCounter();
        this.bytesSent = context.metricGroup().getNumBytesSendCounter();

        Snapshot snapshot = table.openOrCreate(log);
        log.awaitMaintenance();
        this.tableVersion = snapshot.getVersion();
        this.layout = table.layout(snapshot);
        this.protocol = table.protocolFor(snapshot, layout.metadata());
        this.seen = snapshot.exists() ? snapshot.getMetadata() : layout.metadata();
        this.writer = spec.mode().createWriter(contextFor(snapshot));

        context.metricGroup().gauge("bufferedBytes", () -> bufferedBytes);
        context.metricGroup().gauge("bufferLimitBytes", resources::memoryBudget);
        // Last, because Flink does not close a writer whose constructor threw.
        this.self = TaskResources.writerOf(context);
        OpenWriters.add(self);
    }

    @Override
    public void write(RowData row, Context context) throws IOException {
        if (rowsSinceFlush == 0 && !spec.mode().commitsOnceAtEnd()) {
            followTable();
        }
        writer.write(row);
        rowsSent.inc();
        if (rowsSinceFlush++ % ROWS_PER_MEMORY_SAMPLE == 0) {
            bufferedBytes = writer.bufferedBytes();
        }
    }

    @Override
    public void flush(boolean endOfInput) {
        ended = endOfInput;
    }

    @Override
    public Collection<Flush> prepareCommit() throws IOException {
        WriteResult result =
                rowsSinceFlush == 0 ? new WriteResult.Appended(List.of()) : writer.flush();
        rowsSinceFlush = 0;
        bufferedBytes = writer.bufferedBytes();
        result.files().forEach(file -> bytesSent.inc(file.size()));
        // A statement is committed even without rows, and then still needs its layout.
        boolean wanted = !result.isEmpty() || (ended && spec.mode().commitsOnceAtEnd());
        return wanted ? List.of(new Flush(layout, tableVersion, result)) : List.of();
    }

    @Override
    public void close() throws IOException {
        OpenWriters.remove(self);
        writer.close();
    }

    private void followTable() throws IOException {
        Snapshot snapshot = log.update().requireTable();
        tableVersion = snapshot.getVersion();
        if (snapshot.getMetadata().equals(seen)
                && (layout.evolved() || snapshot.getProtocol().equals(protocol))) {
            return;
        }
        seen = snapshot.getMetadata();
        layout = table.layout(snapshot);
        protocol = table.protocolFor(snapshot, layout.metadata());
        writer.changeLayout(contextFor(snapshot));
    }

    private WriterContext contextFor(Snapshot snapshot) {
        return new WriterContext(
                spec.options(),
                log,
                layout.metadata(),
                protocol,
                rowType,
                spec.staticPartition(),
                resources,
                spec.omitted(),
                snapshot,
                spec.readZone());
    }
}
