package io.deltaj.flink.sync;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.SharedBudget;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.mirror.TableMirror;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.flink.sync.step.SyncMessage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The writing stage: connects one subtask's tables to Flink's barriers, metrics and memory. */
@Internal
public final class SyncSinkWriter implements CommittingSinkWriter<SyncEvent, SyncMessage> {

    private final SyncSpec spec;
    private final boolean checkpointed;
    private final boolean restarted;
    private final WriterResources resources;
    private final Map<TableName, TableMirror> mirrors = new LinkedHashMap<>();
    private final Map<@Nullable SourceTable, TableMirror> bySource = new HashMap<>();
    private boolean inputEnded;

    /** It must get all events of its tables, and only those of selected source tables. */
    public SyncSinkWriter(SyncSpec spec, boolean checkpointed, WriterInitContext context)
            throws IOException {
        CommitStages.awaitRestoredAlterations(spec, checkpointed, context);
        this.spec = spec;
        this.checkpointed = checkpointed;
        this.restarted = context.getTaskInfo().getAttemptNumber() > 0;
        this.resources = SharedBudget.OF_THIS_PROCESS.resourcesFor(context, spec.sharedOptions());
    }

    @Override
    public void write(SyncEvent event, Context context) throws IOException {
        bySource.computeIfAbsent(event.table(), this::mirrorOf).apply(event);
    }

    private TableMirror mirrorOf(@Nullable SourceTable source) {
        TableName name = spec.names().targetOf(source);
        return mirrors.computeIfAbsent(
                name.folded(),
                key -> new TableMirror(spec, name, resources, checkpointed, restarted));
    }

    @Override
    public void flush(boolean endOfInput) {
        inputEnded = endOfInput;
    }

    @Override
    public Collection<SyncMessage> prepareCommit() throws IOException {
        List<Step> steps = new ArrayList<>();
        for (TableMirror mirror : mirrors.values()) {
            steps.addAll(mirror.flush(inputEnded));
        }
        return List.of(new SyncMessage.Written(steps, inputEnded));
    }

    @Override
    public void close() throws IOException {
        for (TableMirror mirror : mirrors.values()) {
            mirror.close();
        }
    }
}
