package io.deltaj.flink.sync.mirror;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Step;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/**
 * Applies the events of one target table, in order, and hands the result over as steps. One thread
 * at a time may use it.
 */
@Internal
public final class TableMirror implements Closeable {
    /**
     * Makes no request before the first event. All of the table's alterations from earlier runs
     * must be committed.
     *
     * @param checkpointed false if the job commits once, at its end
     * @param restarted whether an earlier attempt of this task has failed
     */
    public TableMirror(
            SyncSpec spec,
            TableName table,
            WriterResources resources,
            boolean checkpointed,
            boolean restarted) {}

    /**
     * Applies or rejects an event, or throws. The caller may reuse its row as soon as this returns.
     */
    public void apply(SyncEvent event) throws IOException {
        throw new UnsupportedOperationException();
    }

    /**
     * Closes the open files, to free their memory. Their rows are handed over by the next {@link
     * #flush}.
     */
    public void closeFiles() throws IOException {
        throw new UnsupportedOperationException();
    }

    /**
     * Returns the steps since the last call. Without events since then it is cheap, and finishes a
     * committed drop.
     */
    public List<Step> flush(boolean endOfInput) throws IOException {
        throw new UnsupportedOperationException();
    }

    /**
     * Whether it holds only caches, so that it may be closed and made again. An uncommitted
     * alteration or an unfinished drop is more.
     */
    public boolean isSettled() {
        throw new UnsupportedOperationException();
    }

    /** Returns the heap that the unflushed rows hold. */
    public long bufferedBytes() {
        throw new UnsupportedOperationException();
    }

    /** Returns how many events it has set aside in all. */
    public long rejectedEvents() {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() throws IOException {}
}
