package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Gathers the matched rows by file. Their positions stay in memory, as bitmaps, until the end of
 * the statement; new values are written whenever they fill their share of the buffer.
 */
final class RowLevelWriter implements ModeWriter {
    /** The buffer is shared by new values, updated rows, pre-images and post-images. */
    private static final int BUFFER_SHARES = 4;

    private static final int BYTES_PER_ASSIGNMENT = 200;

    private final WriterContext context;
    private final Snapshot read;
    private final int assignedCount;
    private final ProjectedRowData newValues;
    private final RowDataSerializer copier;
    private final WriterResources share;
    private final ChangedRows changedRows;
    private final Map<StringData, MatchedFile> files = new LinkedHashMap<>();
    private long assignmentBytes;

    RowLevelWriter(WriterContext context, Snapshot read, RowType assigned) {
        this.context = context;
        this.read = read;
        this.assignedCount = assigned.getFieldCount();
        this.newValues = ProjectedRowData.from(IntStream.range(0, assignedCount).toArray());
        this.copier = new RowDataSerializer(assigned);
        this.share =
                new WriterResources(
                        context.resources().memoryBudget() / BUFFER_SHARES,
                        context.resources().temporaryDirectory());
        this.changedRows =
                new ChangedRows(
                        context.log().storage(),
                        new UpdatePlan(context.spec().options(), read, assigned),
                        context.spec().readZone(),
                        share);
    }

    @Override
    public void write(RowData row) throws IOException {
        StringData path = row.getString(assignedCount);
        long index = row.getLong(assignedCount + 1);
        MatchedFile file = files.get(path);
        if (file == null) {
            file = new MatchedFile();
            files.put(BinaryStringData.fromString(path.toString()), file);
        }
        if (file.rows.add(index) && assignedCount > 0) {
            BinaryRowData values = copier.toBinaryRow(newValues.replaceRow(row)).copy();
            file.assignments.put(index, values);
            assignmentBytes += values.getSizeInBytes() + BYTES_PER_ASSIGNMENT;
            if (assignmentBytes > share.memoryBudget()) {
                writeAssignments();
            }
        }
    }

    @Override
    public WriteResult flush(boolean endOfInput) throws IOException {
        writeAssignments();
        if (assignedCount == 0) {
            for (MatchedFile file : files.values()) {
                changedRows.delete(file.file(), file.rows);
            }
        }
        StatementEdits changes = new StatementEdits();
        changedRows.flushTo(changes);
        try (RowRemover remover = new RowRemover(context, read, changes)) {
            for (MatchedFile file : files.values()) {
                remover.remove(file.file(), file.rows);
            }
            remover.finish();
        }
        files.clear();
        return changes.toResult();
    }

    /**
     * A statement writes for the version that it read, and its commit conflicts with any other
     * layout.
     */
    @Override
    public void changeLayout(WriterContext changed) {}

    private void writeAssignments() throws IOException {
        lookUpFiles();
        for (MatchedFile file : files.values()) {
            if (!file.assignments.isEmpty()) {
                changedRows.update(file.file(), file.assignments);
                file.assignments = new HashMap<>();
            }
        }
        assignmentBytes = 0;
    }

    private void lookUpFiles() {
        Map<String, MatchedFile> unknown = new HashMap<>();
        files.forEach(
                (path, file) -> {
                    if (file.entry == null) {
                        unknown.put(path.toString(), file);
                    }
                });
        if (unknown.isEmpty()) {
            return;
        }
        Location root = context.log().root();
        try (CloseableIterator<AddFile> live = read.scan()) {
            while (!unknown.isEmpty() && live.hasNext()) {
                AddFile entry = live.next();
                MatchedFile file = unknown.remove(root.resolveUri(entry.path()).toString());
                if (file != null) {
                    file.entry = entry;
                }
            }
        }
        if (!unknown.isEmpty()) {
            throw changedMeanwhile(root, read, unknown.keySet().iterator().next());
        }
    }

    /**
     * The error for a scan that read a later version than the statement's. That can happen if Flink
     * merges it with another scan of the table.
     */
    static DeltaException changedMeanwhile(Location root, Snapshot read, String file) {
        return TableError.conflict(
                        root,
                        "a concurrent writer changed %s after version %s",
                        file,
                        read.getVersion())
                .remedy("Nothing was changed. Run the statement again");
    }

    @Override
    public long bufferedBytes() {
        return assignmentBytes + changedRows.bufferedBytes();
    }

    @Override
    public void close() throws IOException {
        changedRows.close();
    }
}
