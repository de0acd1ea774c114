package io.deltaj.flink.sync.mirror;

import io.deltaj.catalog.TableName;
import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.mode.Subtask;
import io.deltaj.flink.sink.reject.BadRowPolicy;
import io.deltaj.flink.sink.writer.TableFlusher;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Step;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Applies the events of one target table, in order, and hands the result over as steps. One thread
 * at a time may use it.
 */
@Internal
public final class TableMirror implements Closeable {
    private final SyncSpec spec;
    private final TableName name;
    private final TableOpener opener;
    private final WriterResources resources;
    private final TrailStore trails;
    private final Subtask subtask;
    private final List<Step> straySteps = new ArrayList<>();

    private @Nullable TableEvents table;
    private @Nullable Strays strays;

    private boolean ended;
    private long rejected;
    private long skipped;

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
            TrailStore trails,
            boolean checkpointed,
            boolean restarted) {
        this.spec = spec;
        this.name = table;
        this.opener = new TableOpener(spec, table, trails);
        this.resources = resources;
        this.trails = trails;
        this.subtask = new Subtask(0, 1, checkpointed, restarted);
    }

    /**
     * Applies or rejects an event, or throws. The caller may reuse its row as soon as this returns.
     */
    public void apply(SyncEvent event) throws IOException {
        try {
            SourceTable source = event.table();
            TableEvents target = source == null ? null : open(source, event);
            if (event instanceof SyncEvent.Unreadable unreadable) {
                throw refusalOf(unreadable, target);
            } else if (target != null && !target.apply(Objects.requireNonNull(source), event)) {
                skipped++;
            }
        } catch (BadRowException bad) {
            reject(event, bad);
        }
    }

    /**
     * Returns the table as of this checkpoint. It is null if it is missing and stays so, and then
     * has no rows to remove and no columns to change.
     */
    private @Nullable TableEvents open(SourceTable source, SyncEvent event) throws IOException {
        if (table != null) {
            table.catchUp();
            return table;
        }
        ProjectedTable projected = opener.open(source, event);
        if (projected == null) {
            return null;
        }
        table = new TableEvents(spec, projected, resources, subtask, this::reject);
        return table;
    }

    private BadRowException refusalOf(SyncEvent.Unreadable event, @Nullable TableEvents target) {
        Object subject = target == null ? name : target.ref();
        return (event.table() == null
                        ? TableError.about("Cannot mirror an event", "%s", event.cause())
                        : TableError.in(subject, "%s", event.cause()))
                .as(BadRowException.of(subject, Reason.UNREADABLE, null))
                .remedy("%s", event.remedy());
    }

    private void reject(SyncEvent event, BadRowException bad) throws IOException {
        BadRowException cause = EventText.withOrigin(bad.withoutAdvice(BadRowPolicy.OFFER), event);
        SourceTable source = event.table();
        TableEvents target = source == null ? null : table;
        BadRowPolicy policy =
                target == null ? BadRowPolicy.of(spec.sharedOptions()) : target.policy();
        if (policy != BadRowPolicy.REJECT) {
            throw cause.withAdvice(EventText.offerToReject(event));
        }
        EventText text = EventText.of(event);
        if (source == null
                || target == null
                || !target.reject(source, event, text.asRejected(cause))) {
            if (strays == null) {
                strays = new Strays(spec, resources, trails, subtask);
            }
            strays.write(text.asStray(name, cause));
        }
        rejected++;
    }

    /**
     * Closes the open files, to free their memory. Their rows are handed over by the next {@link
     * #flush}.
     */
    public void closeFiles() throws IOException {
        if (table != null) {
            table.freeMemory();
        }
        flushStrays();
    }

    private void flushStrays() throws IOException {
        try (Strays written = strays) {
            strays = null;
            if (written != null) {
                straySteps.addAll(written.flush());
            }
        }
    }

    /**
     * Returns the steps since the last call. Some may be for {@link TargetNames#strays}. Without
     * events since then it is cheap, and finishes a committed drop.
     */
    public List<Step> flush(boolean endOfInput) throws IOException {
        flushStrays();
        List<Step> steps = new ArrayList<>(straySteps);
        straySteps.clear();
        opener.forget();
        // Once the input has ended, the committer may delete a dropped table at any moment.
        if (table != null && !ended) {
            ended = endOfInput;
            steps.addAll(table.flush(endOfInput));
            if (table.finishDrop()) {
                rejected += table.files().rejectedRows();
                table = null;
            }
        }
        return steps;
    }

    /**
     * Whether it holds only caches, so that it may be closed and made again. An uncommitted
     * alteration, or an unfinished drop, is more.
     */
    public boolean isSettled() {
        return strays == null && straySteps.isEmpty() && (table == null || table.isSettled());
    }

    /** Returns the heap that the unflushed rows hold. */
    public long bufferedBytes() {
        return (table == null ? 0 : table.files().bufferedBytes())
                + (strays == null ? 0 : strays.bufferedBytes());
    }

    /** See {@link TableFlusher#cachedBytes}. */
    public long cachedBytes() {
        TableFlusher flusher = table == null ? null : table.files().flusher();
        return flusher == null ? 0 : flusher.cachedBytes();
    }

    /** See {@link TableFlusher#dropCaches}. */
    public void dropCaches() throws IOException {
        TableFlusher flusher = table == null ? null : table.files().flusher();
        if (flusher != null) {
            flusher.dropCaches();
        }
    }

    /** Returns how many events it has set aside in all. */
    public long rejectedEvents() {
        return rejected + (table == null ? 0 : table.files().rejectedRows());
    }

    /** Returns how many events it has skipped in all, because later ones had overtaken them. */
    public long skippedEvents() {
        return skipped;
    }

    @Override
    public void close() throws IOException {
        try (Strays unused = strays) {
            if (table != null) {
                table.leaveTrail(trails);
                table.close();
            }
        }
    }
}
