package io.deltaj.flink.table.lookup;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.stats.FileFilter;

import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The rows of one table version, indexed by join key. One thread refreshes the cache while another
 * looks up.
 *
 * <p>Lookups use the old version while new rows load, as long as both fit the size limit. Beyond
 * that, they wait for the refresh. After a failed refresh every lookup fails.
 */
final class LookupCache {
    private static final int FILE_OVERHEAD = 512;

    private record CachedFile(int id, @Nullable DeletionVectorDescriptor deleted) {}

    /** The version that answers lookups, and its size, for metrics. */
    record Contents(long version, long rows, long bytes) {}

    /**
     * What a refresh must change.
     *
     * @param missing live rows that are not cached
     * @param removed the ids of cached files that left the table
     * @param newVectors the deletion vectors that changed, by file id
     */
    private record Difference(
            List<FileSlice> missing,
            Set<Integer> removed,
            Map<Integer, DeletionVector> newVectors) {
        boolean isGone(int file, long position) {
            DeletionVector deleted = newVectors.get(file);
            return deleted == null ? removed.contains(file) : deleted.contains(position);
        }
    }

    private final LookupPlan plan;
    private final DeltaLog log;
    private final MemorySize limit;
    private final JoinKeys keys;
    private final RowIndex index;
    private final ReentrantLock indexLock = new ReentrantLock();
    private volatile Contents contents = new Contents(-1, 0, 0);
    private volatile @Nullable Throwable failure;

    // Only the refreshing thread uses these.
    private Map<FileSlice.File, CachedFile> files = new HashMap<>();
    private int nextFileId;
    private @Nullable Metadata metadata;
    private long version = -1;

    LookupCache(LookupPlan plan) {
        this.plan = plan;
        this.log = plan.options().table().open();
        this.limit = plan.options().get(DeltaOptions.LOOKUP_MAX_SIZE);
        this.keys = new JoinKeys(plan);
        this.index = new RowIndex(plan, keys);
    }

    List<RowData> find(GenericRowData arguments) throws InterruptedIOException {
        Object key = keys.ofArguments(arguments);
        lock();
        try {
            Throwable cause = failure;
            if (cause != null) {
                throw TableError.in(
                                log.root(), "the lookup join cannot go on: %s", cause.getMessage())
                        .causedBy(cause)
                        .withQuotedRemedy();
            }
            return key == null ? List.of() : index.find(key);
        } finally {
            indexLock.unlock();
        }
    }

    Contents contents() {
        return contents;
    }

    void refresh() throws IOException {
        try {
            moveTo(plan.snapshot(log));
        } catch (Throwable e) {
            failure = e;
            throw e;
        } finally {
            if (indexLock.isHeldByCurrentThread()) {
                indexLock.unlock();
            }
        }
    }

    private void moveTo(Snapshot snapshot) throws IOException {
        // The metadata includes the table's id, so this also notices a table that was created
        // again.
        boolean sameMetadata = snapshot.getMetadata().equals(metadata);
        if (sameMetadata && snapshot.getVersion() == version) {
            return;
        }
        version = snapshot.getVersion();
        metadata = snapshot.getMetadata();
        ReadPlan read = plan.readPlan(snapshot);
        boolean hasCommitColumns = readsCommitColumns();
        long timestamp = hasCommitColumns ? snapshot.getTimestamp() : 0;
        Difference difference =
                reconcile(liveFiles(snapshot, read), sameMetadata && !hasCommitColumns);
        RowIndex added = new RowIndex(plan, keys);
        for (FileSlice missing : difference.missing()) {
            load(read, missing.withCommit(version, timestamp), added, difference);
        }
        lockAndDropOldRows(difference);
        index.addAll(added);
        contents = new Contents(version, index.rows(), bytes());
    }

    /** Drops the rows that left the table. Lookups wait from here until the refresh ends. */
    private void lockAndDropOldRows(Difference difference) throws InterruptedIOException {
        if (!indexLock.isHeldByCurrentThread()) {
            lock();
            if (!difference.removed().isEmpty() || !difference.newVectors().isEmpty()) {
                index.remove(difference::isGone);
            }
        }
    }

    private void lock() throws InterruptedIOException {
        try {
            indexLock.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw TableError.in(log.root(), "the lookup join was interrupted")
                    .as((message, cause) -> new InterruptedIOException(message))
                    .withQuotedRemedy();
        }
    }

    private long bytes() {
        return index.bytes() + (long) files.size() * FILE_OVERHEAD;
    }

    /**
     * A commit column holds the snapshot's version or time in every row, so a new version changes
     * all rows.
     */
    private boolean readsCommitColumns() {
        return plan.columns().stream()
                .anyMatch(
                        column ->
                                column instanceof ReadColumn.Meta meta
                                        && (meta.column() == MetadataColumn.COMMIT_VERSION
                                                || meta.column()
                                                        == MetadataColumn.COMMIT_TIMESTAMP));
    }

    private List<FileSlice> liveFiles(Snapshot snapshot, ReadPlan read) {
        Expression skipping = plan.skipping();
        List<FileSlice> live = new ArrayList<>();
        try (CloseableIterator<AddFile> scan =
                skipping == null
                        ? snapshot.scanWithoutStats()
                        : snapshot.scan(FileFilter.of(read.metadata(), skipping))) {
            while (scan.hasNext()) {
                live.add(FileSlice.of(scan.next()));
                checkSize((long) live.size() * FILE_OVERHEAD);
            }
        }
        return live;
    }

    private Difference reconcile(List<FileSlice> live, boolean keepsRows) {
        Map<FileSlice.File, CachedFile> before = files;
        files = new HashMap<>();
        List<FileSlice> missing = new ArrayList<>();
        Map<Integer, DeletionVector> newVectors = new HashMap<>();
        for (FileSlice slice : live) {
            CachedFile known = keepsRows ? before.remove(slice.file()) : null;
            files.put(
                    slice.file(),
                    new CachedFile(known == null ? nextFileId++ : known.id, slice.except()));
            if (known == null) {
                missing.add(slice);
            } else if (!Objects.equals(known.deleted, slice.except())) {
                newVectors.put(
                        known.id,
                        DeletionVectorReader.read(log.storage(), log.root(), slice.except()));
                if (known.deleted != null) {
                    // RESTORE can bring deleted rows back.
                    missing.add(slice.withRows(known.deleted, slice.except()));
                }
            }
        }
        Set<Integer> removed = new HashSet<>();
        before.values().forEach(file -> removed.add(file.id));
        return new Difference(missing, removed, newVectors);
    }

    private void load(ReadPlan read, FileSlice slice, RowIndex added, Difference difference)
            throws IOException {
        int file = Objects.requireNonNull(files.get(slice.file())).id;
        DataFileReader.forEachBatch(
                log.storage(),
                read,
                slice,
                batch -> {
                    for (int i = 0; i < batch.size(); i++) {
                        added.add(batch.row(i), file, batch.rowIndex(i));
                        if (bytes() + added.bytes() > limit.getBytes()) {
                            lockAndDropOldRows(difference);
                            checkSize(bytes() + added.bytes());
                        }
                    }
                });
    }

    private void checkSize(long bytes) {
        if (bytes > limit.getBytes()) {
            throw TableError.of(
                            log.root(),
                            "at version %s does not fit the cache of a lookup join: 'lookup.max-size' is %s, which each subtask keeps on its heap",
                            version,
                            limit)
                    .remedy("Raise it, select fewer columns or partitions, or use a regular join");
        }
    }
}
