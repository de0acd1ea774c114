package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.partition.TableZone;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Gathers the matched rows by file. Their positions stay in memory, as bitmaps, until the end of
 * the statement; new values are written whenever they fill their share of the buffer.
 */
final class RowEditor implements Closeable {
    /** The buffer is shared by new values, updated rows, pre-images and post-images. */
    private static final int BUFFER_SHARES = 4;

    private static final int BYTES_PER_ASSIGNMENT = 200;

    private final WriterContext context;
    private final Snapshot read;
    private final FileSettings settings;
    private final RowDataSerializer copier;
    private final WriterResources share;
    private final ChangedRows changedRows;
    private final Map<StringData, MatchedFile> files = new LinkedHashMap<>();
    private long assignmentBytes;

    /**
     * See {@link ChangedRows#ChangedRows} for {@code plan} and {@code removesRows}.
     *
     * @param settings of the table as the statement leaves it
     * @param valueType the type of an update's new values
     */
    RowEditor(
            WriterContext context,
            Snapshot read,
            FileSettings settings,
            RowType valueType,
            @Nullable WrittenRows plan,
            boolean removesRows) {
        this.context = context;
        this.read = read;
        this.settings = settings;
        this.copier = new RowDataSerializer(valueType);
        this.share =
                new WriterResources(
                        context.resources().memoryBudget() / BUFFER_SHARES,
                        context.resources().temporaryDirectory());
        this.changedRows =
                new ChangedRows(
                        context.log().storage(),
                        settings,
                        plan,
                        removesRows,
                        context.spec().readZone(),
                        share);
    }

    void insert(RowData row) throws IOException {
        changedRows.insert(row);
    }

    /** Returns false if the row is changed already. */
    boolean delete(StringData path, long index) {
        MatchedFile file = fileAt(path);
        return file.rows.add(index) && file.deleted.add(index);
    }

    /** Does nothing if the row is changed already. */
    void update(StringData path, long index, RowData newValues) throws IOException {
        MatchedFile file = fileAt(path);
        if (file.rows.add(index)) {
            BinaryRowData values = copier.toBinaryRow(newValues).copy();
            file.assignments.put(index, values);
            assignmentBytes += values.getSizeInBytes() + BYTES_PER_ASSIGNMENT;
            if (assignmentBytes > share.memoryBudget()) {
                writeAssignments();
            }
        }
    }

    /** Shows some columns of a stored row, for an error. */
    String show(StringData path, long index, RowType columns) throws IOException {
        MatchedFile file = fileAt(path);
        lookUpFiles();
        return RowText.of(
                context.log(),
                TableZone.seenFrom(context.spec().readZone(), read.getMetadata()),
                columns,
                file.file(),
                index);
    }

    private MatchedFile fileAt(StringData path) {
        MatchedFile file = files.get(path);
        if (file == null) {
            file = new MatchedFile();
            files.put(BinaryStringData.fromString(path.toString()), file);
        }
        return file;
    }

    /** Writes what is left to write, and takes the changed rows out of their files. */
    StatementEdits finish() throws IOException {
        writeAssignments();
        for (MatchedFile file : files.values()) {
            changedRows.delete(file.file(), file.deleted);
        }
        StatementEdits changes = new StatementEdits();
        changedRows.flushTo(changes);
        try (RowRemover remover = new RowRemover(context, read, settings, changes)) {
            for (MatchedFile file : files.values()) {
                remover.remove(file.file(), file.rows);
            }
            remover.finish();
        }
        files.clear();
        return changes;
    }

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

    long bufferedBytes() {
        return assignmentBytes + changedRows.bufferedBytes();
    }

    @Override
    public void close() throws IOException {
        changedRows.close();
    }
}
