package io.deltaj.flink.sync;

import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.SyncMessage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

import software.amazon.awssdk.core.interceptor.Context;

import java.io.IOException;
import java.util.Collection;

/** The writing stage: connects one subtask's tables to Flink's barriers, metrics and memory. */
@Internal
public final class SyncSinkWriter implements CommittingSinkWriter<SyncEvent, SyncMessage> {
    /** It must get all events of its tables, and only those of selected source tables. */
    public SyncSinkWriter(SyncSpec spec, boolean checkpointed, WriterInitContext context)
            throws IOException {}

    @Override
    public void write(SyncEvent event, Context context) throws IOException {
        throw new UnsupportedOperationException();
    }

    @Override
    public void flush(boolean endOfInput) {}

    @Override
    public Collection<SyncMessage> prepareCommit() throws IOException {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() throws IOException {}
}
