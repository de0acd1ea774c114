package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.write.FlushOutput;
import io.deltaj.flink.sink.upsert.hint.RowCollector;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.merge.DeletedRows;
import io.deltaj.flink.sink.upsert.merge.MergePlan;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where the rows lie that a {@link ReplacingWriter}'s last deletes removed. It reads none of them
 * unless a table's first row with kept values turns out to be the second half of a changed key.
 */
final class LocatedDeletes {
    static final int LIMIT = 256;

    private final Deque<Delete> located = new ArrayDeque<>();
    private final List<Delete> unflushed = new ArrayList<>();

    private static final class Delete {
        final long high;
        final long low;
        final Place place;
        final boolean retracts;

        /** The key's operation before it, as {@link LastOperations#get} gives it. */
        final long previous;

        @Nullable AddFile file;
        long row;

        Delete(KeyHasher key, Place place, boolean retracts, long previous) {
            this.high = key.high();
            this.low = key.low();
            this.place = place;
            this.retracts = retracts;
            this.previous = previous;
        }
    }

    /** Takes a delete just before it is applied. */
    void add(KeyHasher key, Place place, boolean retracts, LastOperations operations)
            throws IOException {
        unflushed.add(new Delete(key, place, retracts, operations.get(key.high(), key.low())));
    }

    /**
     * Finds the rows of a flush's deletes, before the search takes them for gone.
     *
     * @param ranges cover the deleted keys
     */
    void locate(
            FlushOutput written,
            RowFinder finder,
            RowSearch search,
            KeyRanges ranges,
            Path directory)
            throws IOException {
        if (unflushed.isEmpty()) {
            return;
        }
        try (LongHashTable stored = new LongHashTable(directory)) {
            stored.reserve(unflushed.size());
            for (int i = 0; i < unflushed.size(); i++) {
                Delete delete = unflushed.get(i);
                if (delete.previous >= 0) {
                    delete.file = written.files().get(written.fileIndex(delete.previous));
                    delete.row = written.rowIndex(delete.previous);
                } else if (delete.previous == LastOperations.NONE) {
                    stored.put(delete.high, delete.low, i + 1);
                }
            }
            if (search.hasIndex() && finder.isCertain()) {
                locateStored(new ChangedKeys(stored, List.of(), ranges), search);
            }
        }
        located.addAll(unflushed);
        unflushed.clear();
        while (located.size() > LIMIT) {
            located.removeFirst();
        }
    }

    private void locateStored(ChangedKeys keys, RowSearch search) throws IOException {
        RowCollector rows = new RowCollector();
        Map<Delete, String> paths = new HashMap<>();
        search.visit(
                keys,
                (path, row, number) -> {
                    Delete delete = unflushed.get((int) number - 1);
                    delete.row = row;
                    paths.put(delete, path);
                    rows.add(path, row);
                });
        if (search.canRead(rows.rows())) {
            paths.forEach((delete, path) -> delete.file = search.entryOf(path));
        }
    }

    /** Adds the deletes at a place to those of a merge, with their rows. */
    void copyTo(DeletedRows target, Place place, MergePlan plan) throws IOException {
        KeyedTable table = plan.table();
        for (Delete delete : located) {
            if (delete.place.equals(place)) {
                target.add(delete.high, delete.low, place, delete.retracts);
                if (delete.file != null && target.isOpen(place)) {
                    DeletionVector row = new DeletionVector();
                    row.add(delete.row);
                    DataFileReader.forEachBatch(
                            table.log().storage(),
                            ReadPlan.of(table.log().root(), table.metadata(), plan.rowType()),
                            delete.file,
                            row,
                            batch -> target.settle(place, batch.row(0)));
                }
                target.settle(place, null);
            }
        }
    }

    /** Forgets the deletes of a flush that has nothing to commit. */
    void endFlush() {
        unflushed.clear();
    }

    void clear() {
        located.clear();
    }
}
