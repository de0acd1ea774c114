package io.deltaj.flink.sink.upsert.commit;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.mark.MarkList;
import io.deltaj.flink.data.merge.EventFiles;
import io.deltaj.flink.data.merge.EventNote;
import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.data.merge.MergeInput;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.LateBadRows;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.DeletedKeys;
import io.deltaj.flink.sink.upsert.keys.RowAddress;
import io.deltaj.flink.sink.upsert.merge.DeletedRows;
import io.deltaj.flink.sink.upsert.merge.EventBuffer;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;
import io.deltaj.flink.sink.upsert.merge.EventSource;
import io.deltaj.flink.sink.upsert.merge.KeyMerge;
import io.deltaj.flink.sink.upsert.merge.MarkIndex;
import io.deltaj.flink.sink.upsert.merge.MergePlan;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The events of a commit's stale keys, read back from its files for one attempt. */
final class StaleEvents implements EventSource, Closeable {
    private final MergePlan plan;
    private final KeyHasher hasher;
    private final StaleKeys stale;
    private final LateBadRows badRows;
    private final KeyEncoder encoder;
    private final KeyRanges ranges;
    private final EventBuffer buffer;
    private final DeletedRows deletedRows;

    /**
     * An event's origin is the {@link RowAddress} of its place among the events of one of these.
     */
    private final List<String> sources = new ArrayList<>();

    /** The deletes of the flushes that were read. One that lost to a row is in no other file. */
    private final MarkIndex earlierMarks;

    private long position;

    StaleEvents(MergePlan plan, KeyHasher hasher, StaleKeys stale, CommitterContext context)
            throws IOException {
        this.plan = plan;
        this.hasher = hasher;
        this.stale = stale;
        this.badRows = context.badRows();
        this.encoder = plan.table().key().encoder(plan.rowType());
        this.ranges = new KeyRanges(plan.table().key(), plan.table().metadata());
        this.buffer = new EventBuffer(plan.rowType(), context.resources().divide(2));
        this.deletedRows = new DeletedRows(context.resources().temporaryDirectory());
        this.earlierMarks =
                new MarkIndex(
                        context.log(),
                        plan.markScope(),
                        HashRange.ALL,
                        context.resources().temporaryDirectory());
    }

    /** Reads the events, and returns their keys. */
    ChangedKeys read(PendingCommit commit) throws IOException {
        DeltaLog log = plan.table().log();
        boolean overlap = commit.flushesOverlap();
        List<MarkFile> marks = new ArrayList<>();
        for (WriteResult.Upserted flush : commit.flushes()) {
            MergeInput input = flush.merge();
            sources.add(input == null ? "flush " + sources.size() : input.source());
            position = 0;
            if (input == null) {
                readDeletedKeys(flush);
            } else {
                EventFiles.read(
                        log.storage(),
                        log.root(),
                        plan.table().metadata(),
                        plan.rowType(),
                        input.rule(),
                        input.eventFiles(),
                        this::add);
            }
            if (input == null || !input.rule().buildsOnStoredRows()) {
                readPuts(flush.files());
            }
            if (overlap && input != null && input.marks() != null) {
                marks.add(input.marks());
                earlierMarks.advance(MarkList.EMPTY, marks);
            }
        }
        return buffer.seal(ranges);
    }

    /** Such a flush has no order columns, so its deletes need no values. */
    private void readDeletedKeys(WriteResult.Upserted flush) throws IOException {
        DeltaLog log = plan.table().log();
        RowData nulls = new GenericRowData(RowKind.DELETE, plan.rowType().getFieldCount());
        for (String uri : flush.deletedKeyFiles()) {
            DeletedKeys.read(
                    log.storage(),
                    log.root(),
                    uri,
                    plan.table().key(),
                    key -> add(key, key.length, nulls, ChangeType.DELETE, EventNote.NONE));
        }
    }

    private void readPuts(List<AddFile> files) throws IOException {
        DeltaLog log = plan.table().log();
        ReadPlan columns = ReadPlan.of(log.root(), plan.table().metadata(), plan.rowType());
        for (AddFile file : files) {
            DataFileReader.forEachBatch(
                    log.storage(),
                    columns,
                    FileSlice.of(file),
                    batch -> {
                        for (int i = 0; i < batch.size(); i++) {
                            add(batch.row(i), batch.changeType(i), EventNote.NONE);
                        }
                    });
        }
    }

    private void add(RowData row, ChangeType type, EventNote note) throws IOException {
        encoder.encode(row);
        add(encoder.bytes(), encoder.length(), row, type, note);
    }

    private void add(byte[] key, int length, RowData row, ChangeType type, EventNote note)
            throws IOException {
        int source = sources.size() - 1;
        hasher.hash(key, length);
        if (stale.contains(plan, row)) {
            row.setRowKind(type.rowKind());
            ranges.add(key, length);
            Effect effect = type == ChangeType.DELETE ? Effect.DELETE : Effect.PUT;
            boolean dropped =
                    badRows.wasRejected(sources.get(source), position)
                            || (effect == Effect.PUT && plan.isBelowMark(row, earlierMarks));
            buffer.add(
                    hasher,
                    row,
                    dropped ? Effect.NONE : effect,
                    RowAddress.of(source, position),
                    note);
            Place place = note.place();
            if (effect == Effect.DELETE && place != null) {
                deletedRows.add(hasher.high(), hasher.low(), place, false);
            }
        }
        position++;
    }

    EventBuffer buffer() {
        return buffer;
    }

    @Override
    public RowData rowOf(long event) {
        return buffer.row(event);
    }

    @Override
    public void checkStorable(RowData row) {}

    @Override
    public void refuse(long event, BadRowException cause) throws IOException {
        long origin = buffer.origin(event);
        badRows.refuse(
                sources.get(RowAddress.file(origin)),
                RowAddress.row(origin),
                buffer.row(event),
                plan.rowType(),
                cause);
    }

    @Override
    public boolean doubtsStoredRows() {
        return false;
    }

    @Override
    public boolean mayLackPuts() {
        return false;
    }

    @Override
    public boolean followsPendingFlush() {
        return false;
    }

    @Override
    public boolean mayBeMergedAgain() {
        return false;
    }

    @Override
    public boolean lacksStoredRows() {
        return false;
    }

    @Override
    public DeletedRows deletedRows() {
        return deletedRows;
    }

    @Override
    public void merged(KeyMerge key) {}

    @Override
    public void close() throws IOException {
        try (earlierMarks;
                deletedRows) {
            buffer.close();
        }
    }
}
