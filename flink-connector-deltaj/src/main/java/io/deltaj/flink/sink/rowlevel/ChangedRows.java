package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.write.ChangeWriter;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.partition.TableZone;
import io.deltaj.storage.Storage;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Reads matched rows back from their files, and writes the new rows and the change feed. */
final class ChangedRows implements Closeable {
    private final Storage storage;
    private final @Nullable WrittenRows plan;
    private final boolean tracksRows;
    private final ReadPlan stored;
    private final @Nullable TableWriter updated;
    private final @Nullable ChangeWriter before;
    private final @Nullable ChangeWriter after;

    @FunctionalInterface
    private interface RowVisitor {
        void visit(long index, RowData row) throws IOException;
    }

    /**
     * Each of the up to three writers gets the given resources.
     *
     * @param plan null if the statement only deletes
     * @param removesRows false if the statement only inserts. Readers of the change feed then take
     *     its rows from the data files
     */
    ChangedRows(
            Storage storage,
            FileSettings files,
            @Nullable WrittenRows plan,
            boolean removesRows,
            ZoneId zone,
            WriterResources resources) {
        boolean feed =
                removesRows
                        && TableFeature.CHANGE_DATA_FEED.isActive(
                                files.protocol(), files.metadata());
        WritePlan rows = plan == null ? null : plan.writePlan();
        this.storage = storage;
        this.plan = plan;
        this.tracksRows =
                plan != null
                        && TableFeature.ROW_TRACKING.isActive(files.protocol(), files.metadata());
        this.stored =
                ReadPlan.of(files.root(), TableZone.seenFrom(zone, files.metadata()))
                        .withMetadataColumns(
                                tracksRows ? List.of(MetadataColumn.ROW_ID) : List.of());
        this.updated = rows == null ? null : TableWriter.open(storage, rows, resources);
        this.before =
                feed ? ChangeWriter.open(storage, WritePlan.ofStoredRows(files), resources) : null;
        this.after = feed && rows != null ? ChangeWriter.open(storage, rows, resources) : null;
    }

    /** Writes a row of the plan's type. */
    void insert(RowData row) throws IOException {
        Objects.requireNonNull(updated).write(row);
        if (after != null) {
            after.write(row, ChangeType.INSERT);
        }
    }

    /** Writes the deleted rows to the change feed. Without a change feed they are not read. */
    void delete(AddFile file, DeletionVector rows) throws IOException {
        ChangeWriter feed = before;
        if (feed != null && !rows.isEmpty()) {
            read(file, rows, (index, row) -> feed.write(row, ChangeType.DELETE));
        }
    }

    void update(AddFile file, Map<Long, RowData> assignments) throws IOException {
        DeletionVector rows = new DeletionVector();
        assignments.keySet().forEach(rows::add);
        read(
                file,
                rows,
                (index, row) -> update(row, Objects.requireNonNull(assignments.get(index))));
    }

    /** Gives all live rows of a file the same new values, and returns their number. */
    long updateAll(AddFile file, RowData newValues) throws IOException {
        return DataFileReader.forEachBatch(
                storage,
                stored,
                FileSlice.of(file),
                batch -> {
                    for (int i = 0; i < batch.size(); i++) {
                        update(batch.row(i), newValues);
                    }
                });
    }

    private void update(RowData old, RowData newValues) throws IOException {
        RowData row = Objects.requireNonNull(plan).updated(old, newValues);
        int last = old.getArity() - 1;
        long rowId = tracksRows && !old.isNullAt(last) ? old.getLong(last) : TableWriter.FRESH;
        Objects.requireNonNull(updated).write(row, rowId, TableWriter.FRESH);
        if (before != null && after != null) {
            before.write(old, ChangeType.UPDATE_PREIMAGE);
            after.write(row, ChangeType.UPDATE_POSTIMAGE);
        }
    }

    private void read(AddFile file, DeletionVector rows, RowVisitor visitor) throws IOException {
        FileSlice slice = FileSlice.of(file).withRows(DeletionVectorReader.inline(rows), null);
        long missing = rows.cardinality();
        try (DataFileReader reader = DataFileReader.open(storage, stored, slice, rows.next(0))) {
            while (missing > 0) {
                RowBatch batch = reader.next();
                if (batch == null) {
                    throw TableError.of(
                                    stored.root(),
                                    "has fewer rows in %s than the statement found there",
                                    file.path())
                            .remedy("Recover the file from a backup");
                }
                for (int i = 0; i < batch.size(); i++, missing--) {
                    visitor.visit(batch.rowIndex(i), batch.row(i));
                }
            }
        }
    }

    void flushTo(StatementEdits changes) throws IOException {
        if (updated != null) {
            changes.newFiles.addAll(updated.flush());
        }
        for (ChangeWriter feed : Stream.of(before, after).filter(Objects::nonNull).toList()) {
            changes.changeFiles.addAll(feed.flush());
        }
    }

    long bufferedBytes() {
        return (updated == null ? 0 : updated.bufferedBytes())
                + (before == null ? 0 : before.bufferedBytes())
                + (after == null ? 0 : after.bufferedBytes());
    }

    @Override
    public void close() throws IOException {
        try (after;
                before;
                updated) {
            // Closes each writer even if another fails.
        }
    }
}
