package io.deltaj.flink.table.lookup;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectors;
import io.deltaj.log.expr.Expression;

import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * One version of a table, by key. It moves to a newer version by dropping the rows that are gone
 * and then reading the new ones, so it never holds two. After an exception it must be discarded.
 */
final class TableCache {
    private static final int FILE_OVERHEAD = 512;

    private record CachedFile(int id, @Nullable DeletionVectorDescriptor deleted) {}

    private final LookupPlan plan;
    private final DeltaLog log;
    private final MemorySize limit;
    private final JoinKeys keys;
    private final RowIndex index;

    private Map<FileSlice.File, CachedFile> files = new HashMap<>();
    private int nextFileId;
    private @Nullable Metadata metadata;
    private long version = -1;

    TableCache(LookupPlan plan) {
        this.plan = plan;
        this.log = DeltaLog.open(plan.options().location(), plan.options().storage());
        this.limit = plan.options().get(DeltaOptions.LOOKUP_MAX_SIZE);
        this.keys = new JoinKeys(plan);
        this.index = new RowIndex(plan, keys);
    }

    List<RowData> find(GenericRowData arguments) {
        Object key = keys.ofArguments(arguments);
        return key == null ? List.of() : index.find(key);
    }

    long version() {
        return version;
    }

    long rows() {
        return index.rows();
    }

    long bytes() {
        return index.bytes() + (long) files.size() * FILE_OVERHEAD;
    }

    void refresh() throws IOException {
        Snapshot snapshot = plan.snapshot(log);
        // The metadata has the table's id, so this also notices a table that was made anew.
        boolean sameMetadata = snapshot.getMetadata().equals(metadata);
        if (sameMetadata && snapshot.getVersion() == version) {
            return;
        }
        version = snapshot.getVersion();
        metadata = snapshot.getMetadata();
        ReadPlan read = plan.readPlan(snapshot);
        boolean stamped = showsCommit();
        if (!sameMetadata || stamped) {
            files.clear();
            index.remove((file, position) -> true);
        }
        long timestamp = stamped ? snapshot.getTimestamp() : 0;
        for (FileSlice missing : reconcile(liveFiles(snapshot))) {
            load(read, missing.withCommit(version, timestamp));
        }
    }

    /** Such a column has the snapshot's version or time in every row, so no row stays the same. */
    private boolean showsCommit() {
        return plan.columns().stream()
                .anyMatch(
                        column ->
                                column instanceof ReadColumn.Meta meta
                                        && (meta.column() == MetadataColumn.COMMIT_VERSION
                                                || meta.column()
                                                        == MetadataColumn.COMMIT_TIMESTAMP));
    }

    private List<FileSlice> liveFiles(Snapshot snapshot) {
        Expression skipping = plan.skipping();
        List<FileSlice> live = new ArrayList<>();
        try (CloseableIterator<AddFile> scan =
                skipping == null ? snapshot.scanWithoutStats() : snapshot.scan(skipping)) {
            while (scan.hasNext()) {
                live.add(FileSlice.of(scan.next()));
                checkSize((long) live.size() * FILE_OVERHEAD);
            }
        }
        return live;
    }

    /** Drops the cached rows that are not live, and returns the live rows that are not cached. */
    private List<FileSlice> reconcile(List<FileSlice> live) {
        Map<FileSlice.File, CachedFile> before = files;
        files = new HashMap<>();
        List<FileSlice> missing = new ArrayList<>();
        Map<Integer, DeletionVector> newVectors = new HashMap<>();
        for (FileSlice slice : live) {
            CachedFile known = before.remove(slice.file());
            files.put(
                    slice.file(),
                    new CachedFile(known == null ? nextFileId++ : known.id, slice.except()));
            if (known == null) {
                missing.add(slice);
            } else if (!Objects.equals(known.deleted, slice.except())) {
                newVectors.put(
                        known.id, DeletionVectors.read(log.storage(), log.root(), slice.except()));
                if (known.deleted != null) {
                    // RESTORE can bring deleted rows back.
                    missing.add(slice.withRows(known.deleted, slice.except()));
                }
            }
        }
        Set<Integer> removed = new HashSet<>();
        before.values().forEach(file -> removed.add(file.id));
        if (!removed.isEmpty() || !newVectors.isEmpty()) {
            index.remove(
                    (file, position) -> {
                        DeletionVector deleted = newVectors.get(file);
                        return deleted == null
                                ? removed.contains(file)
                                : deleted.contains(position);
                    });
        }
        return missing;
    }

    private void load(ReadPlan read, FileSlice slice) throws IOException {
        int file = Objects.requireNonNull(files.get(slice.file())).id;
        try (DataFileReader reader = DataFileReader.open(log.storage(), read, slice, 0)) {
            for (RowBatch batch = reader.next(); batch != null; batch = reader.next()) {
                for (int i = 0; i < batch.size(); i++) {
                    index.add(batch.row(i), file, batch.rowIndex(i));
                    checkSize(bytes());
                }
            }
        }
    }

    private void checkSize(long bytes) {
        if (bytes > limit.getBytes()) {
            throw new DeltaException(
                    ("Table %s at version %s does not fit the cache of a lookup join:"
                                    + " 'lookup.max-size' is %s, which each subtask keeps on its heap. Raise"
                                    + " it, select fewer columns or partitions, or use a regular join.")
                            .formatted(log.root(), version, limit));
        }
    }
}
