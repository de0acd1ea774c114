package io.deltaj.flink.sync.cdc;

import io.deltaj.common.TableError;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.SyncMessage;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.cdc.common.event.ChangeEvent;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.event.TableId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Passes the events of the tables that this subtask owns to the writing stage. */
final class PipelineWriter implements CommittingSinkWriter<Event, SyncMessage> {
    private static final Logger LOG = LoggerFactory.getLogger(PipelineWriter.class);

    /** The writing stage asks for no time. */
    private static final Context NO_TIME =
            new Context() {
                @Override
                public long currentWatermark() {
                    return Long.MIN_VALUE;
                }

                @Override
                public @Nullable Long timestamp() {
                    return null;
                }
            };

    private final SyncSpec spec;
    private final TaskInfo task;
    private final CommittingSinkWriter<SyncEvent, SyncMessage> writer;
    private final Map<TableId, CdcTable> owned = new LinkedHashMap<>();
    private final Set<TableId> foreign = new HashSet<>();
    private final Set<TableId> excluded = new HashSet<>();

    PipelineWriter(
            SyncSpec spec, TaskInfo task, CommittingSinkWriter<SyncEvent, SyncMessage> writer) {
        this.spec = spec;
        this.task = task;
        this.writer = writer;
    }

    @Override
    public void write(Event event, Context context) throws IOException, InterruptedException {
        ChangeEvent change = (ChangeEvent) event;
        TableId id = change.tableId();
        if (!owned.containsKey(id) && !foreign.contains(id) && !excluded.contains(id)) {
            classify(id);
        }
        CdcTable table = owned.get(id);
        if (table != null) {
            pass(table.translate(change));
        } else if (change instanceof DataChangeEvent && foreign.contains(id)) {
            throw TableError.in(
                            id,
                            "a row reached a writer that does not own the table. With a distributed source, Flink CDC chooses the writer before it applies a route")
                    .remedy(
                            "Name tables with 'sync.table-name' instead of a route, and give all operators the pipeline's parallelism");
        }
    }

    private void classify(TableId id) {
        SourceTable source = TableOwners.sourceOf(id);
        if (!spec.names().selects(source)) {
            LOG.info("Source table {} is left out by 'sync.include' or 'sync.exclude'", source);
            excluded.add(id);
        } else if (new TableOwners(spec.names()).hashOf(id) % task.getNumberOfParallelSubtasks()
                == task.getIndexOfThisSubtask()) {
            owned.put(id, new CdcTable(source, () -> StoredColumns.read(spec, source)));
        } else {
            foreign.add(id);
        }
    }

    private void pass(List<SyncEvent> events) throws IOException, InterruptedException {
        for (SyncEvent event : events) {
            writer.write(event, NO_TIME);
        }
    }

    /** Flink CDC also calls this before each schema change, when nothing is committed. */
    @Override
    public void flush(boolean endOfInput) throws IOException, InterruptedException {
        if (endOfInput) {
            defineTables();
        }
        writer.flush(endOfInput);
    }

    @Override
    public Collection<SyncMessage> prepareCommit() throws IOException, InterruptedException {
        defineTables();
        return writer.prepareCommit();
    }

    private void defineTables() throws IOException, InterruptedException {
        for (CdcTable table : owned.values()) {
            pass(table.takeDefinition());
        }
    }

    @Override
    public void close() throws Exception {
        writer.close();
    }
}
