package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.merge.EventFiles;
import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.write.FlushOutput;
import io.deltaj.flink.sink.upsert.hint.RowCollector;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.merge.DeletedRows;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.dv.DeletionVector;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Where the rows lie that a {@link ReplacingWriter}'s last deletes removed. It reads none of them
 * unless a table's first row with kept values turns out to be the second half of a changed key.
 */
final class LocatedDeletes {
    static final int LIMIT = 256;

    /** The oldest come first. Two keys are enough to tell that a place is shared. */
    private final Map<Place, List<Delete>> located = new LinkedHashMap<>();

    private final List<Delete> unflushed = new ArrayList<>();

    private static final class Delete {
        final KeyedTable table;
        final byte[] key;
        final long high;
        final long low;
        final Place place;
        final boolean retracts;

        /** The key's operation before it, as {@link LastOperations#get} gives it. */
        final long previous;

        @Nullable AddFile file;
        long row;

        Delete(KeyedTable table, InputKeys keys, Place place, boolean retracts, long previous) {
            this.table = table;
            this.key = Arrays.copyOf(keys.encoded().bytes(), keys.encoded().length());
            this.high = keys.hashed().high();
            this.low = keys.hashed().low();
            this.place = place;
            this.retracts = retracts;
            this.previous = previous;
        }
    }

    /** Takes the delete of the current key just before it is applied. */
    void add(
            KeyedTable table,
            InputKeys keys,
            Place place,
            boolean retracts,
            LastOperations operations)
            throws IOException {
        unflushed.add(
                new Delete(
                        table,
                        keys,
                        place,
                        retracts,
                        operations.get(keys.hashed().high(), keys.hashed().low())));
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
        unflushed.forEach(this::remember);
    }

    private void remember(Delete delete) {
        List<Delete> others = located.computeIfAbsent(delete.place, place -> new ArrayList<>(1));
        if (others.isEmpty()
                || (others.size() == 1 && !Arrays.equals(others.get(0).key, delete.key))) {
            others.add(delete);
        }
        if (located.size() > LIMIT) {
            located.remove(located.keySet().iterator().next());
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
    void copyTo(DeletedRows target, Place place, KeyHasher hasher) throws IOException {
        for (Delete delete : located.getOrDefault(place, List.of())) {
            hasher.sipHash(delete.key, delete.key.length);
            target.add(hasher.high(), hasher.low(), place, delete.retracts);
            if (target.isOpen(place)) {
                settle(delete, target);
            }
        }
    }

    private static void settle(Delete delete, DeletedRows target) throws IOException {
        DeltaLog log = delete.table.log();
        Metadata metadata = delete.table.metadata();
        int layout = target.layoutOf(metadata);
        if (delete.file != null) {
            DeletionVector row = new DeletionVector();
            row.add(delete.row);
            DataFileReader.forEachBatch(
                    log.storage(),
                    ReadPlan.of(log.root(), metadata, EventFiles.rowType(metadata)),
                    delete.file,
                    row,
                    batch -> target.settle(delete.place, batch.row(0), layout));
        }
        target.settle(delete.place, null, layout);
    }

    void endFlush() {
        unflushed.clear();
    }

    void takeOver(LocatedDeletes other) {
        located.clear();
        located.putAll(other.located);
        other.located.clear();
    }
}
