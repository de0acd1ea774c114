package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.stats.FileStats;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;

/**
 * The rows of each key in one version of the table, and the changes of one staged commit.
 *
 * <p>Every live row is in the index or is marked for deletion. The index may also hold rows that
 * other writers have since deleted. Staging a commit points its keys at their new rows, or at a
 * tombstone, and marks their former rows. If another commit wins the race, the keys stay staged,
 * and the winner's new rows with those keys are marked too.
 *
 * <p>Staging cannot be undone, and neither can a method that failed: close the index and build a
 * new one.
 */
final class KeyIndex implements Closeable {
    private final DeltaLog log;
    private final PrimaryKey key;
    private final KeyHasher hasher = KeyHasher.random();
    private final RowAddresses addresses;
    private final Map<String, IndexedFile> byPath = new HashMap<>();
    private final Map<Integer, IndexedFile> byId = new HashMap<>();
    private KeyReader reader;
    private long version = -1;
    private int lastId;

    /** The rows of all files in {@link #byId}, deleted or not. */
    private long rows;

    private final List<IndexedFile> staged = new ArrayList<>();

    /** The files with marked rows. */
    private final Set<IndexedFile> touched = new LinkedHashSet<>();

    private long tombstones;

    /**
     * The file id in the address of a tombstone, or 0 if nothing is staged. The staged files have
     * the ids that follow.
     */
    private int tombstoneId;

    /** Whether the current {@link #advance} has changed which rows are marked. */
    private boolean marksChanged;

    KeyIndex(DeltaLog log, Metadata metadata, PrimaryKey key, Path directory) throws IOException {
        this.log = log;
        this.key = key;
        this.reader = new KeyReader(log, metadata, key, hasher);
        this.addresses = new RowAddresses(directory, this::isLive);
    }

    Metadata metadata() {
        return reader.metadata();
    }

    /** Switches to metadata under which the files still hold the same keys. */
    void useMetadata(Metadata metadata) {
        if (!metadata.equals(metadata())) {
            reader = new KeyReader(log, metadata, key, hasher);
        }
    }

    long version() {
        return version;
    }

    /**
     * Catches up with a snapshot. Returns whether the staged commit replaces other rows than
     * before.
     */
    boolean advance(Snapshot snapshot) throws IOException {
        SnapshotDiff difference = new SnapshotDiff(log, byPath, version, snapshot);
        marksChanged = false;
        difference.removed().forEach(this::forget);
        List<AddFile> unread = new ArrayList<>();
        difference
                .added()
                .forEach(
                        (path, add) -> {
                            IndexedFile file = byPath.get(path);
                            marksChanged |= touched.contains(file);
                            if (file == null || !file.follow(add)) {
                                forget(path);
                                unread.add(add);
                            }
                        });
        if (version < 0) {
            addresses.reserve(expectedRows(unread), rows);
        }
        for (AddFile add : unread) {
            IndexedFile file = register(add);
            byPath.put(add.key().path(), file);
            read(file, this::addExisting);
        }
        version = snapshot.getVersion();
        return marksChanged && difference.changesData();
    }

    /** Stages write results in their order. Call {@link #committed} once they are in the table. */
    void stage(List<WriteResult.Upserted> results) throws IOException {
        tombstoneId = nextId();
        long tombstone = IndexedFile.address(tombstoneId, 0);
        LongConsumer markDeleted = this::markDeleted;
        for (WriteResult.Upserted result : results) {
            // A result has no duplicate keys, so the index needs room for at least its rows.
            addresses.reserve(Math.max(0, expectedRows(result.files()) - rows), rows + tombstones);
            for (String uri : result.deletedKeyFiles()) {
                DeletedKeys.read(
                        log.storage(),
                        log.root(),
                        uri,
                        key,
                        bytes -> {
                            addresses.reserve(1, rows + tombstones++);
                            hasher.hash(bytes, bytes.length);
                            addresses.replace(hasher.high(), hasher.low(), tombstone, markDeleted);
                        });
            }
            for (AddFile add : result.files()) {
                IndexedFile file = register(add);
                staged.add(file);
                read(
                        file,
                        (high, low, address) -> addresses.replace(high, low, address, markDeleted));
            }
        }
    }

    /** Returns the files that the staged commit adds. */
    List<IndexedFile> staged() {
        return staged;
    }

    /** Returns the table's files from which the staged commit deletes rows. */
    List<IndexedFile> touched() {
        return touched.stream().filter(file -> !isStaged(file.id())).toList();
    }

    /** Returns a key's latest address, which may be a tombstone's, or 0 if it has none. */
    long address(byte[] keyBytes, int length) {
        hasher.hash(keyBytes, length);
        return addresses.latest(hasher.high(), hasher.low());
    }

    /**
     * Makes the staged commit part of the table. The version stays, so that the next {@link
     * #advance} reads the commit and learns what was added to its entries, such as row ids.
     */
    void committed(UpsertEdits edits) {
        staged.forEach(file -> byPath.put(file.entry().key().path(), file));
        edits.old().forEach(this::committed);
        edits.added().forEach(this::committed);
        // Any other touched file had lost its marked rows before this commit.
        touched.forEach(file -> file.committed(file.entry()));
        staged.clear();
        touched.clear();
        tombstoneId = 0;
        tombstones = 0;
    }

    private void committed(IndexedFile file, FileDeletion deletion) {
        AddFile after = deletion.after();
        if (after == null) {
            forget(deletion.path());
        } else {
            file.committed(after);
        }
    }

    /** Counts the rows that repeat another row's key. It is exact only after the first advance. */
    long repeatedRows() {
        return addresses.repeats();
    }

    long bytes() {
        return addresses.bytes();
    }

    private interface KeyConsumer {
        void put(long high, long low, long address) throws IOException;
    }

    private void read(IndexedFile file, KeyConsumer consumer) throws IOException {
        long others = rows;
        reader.read(
                file.entry(),
                batch -> {
                    int count = batch.keyCount;
                    file.countLiveRows(batch.rowCount);
                    addresses.reserve(count, others + file.rowCount() + tombstones);
                    for (int from = 0; from < count; from += LongHashTable.PREFETCH_GROUP) {
                        int to = Math.min(count, from + LongHashTable.PREFETCH_GROUP);
                        addresses.prefetch(batch.highs, from, to);
                        for (int i = from; i < to; i++) {
                            long address = IndexedFile.address(file.id(), batch.rows[i]);
                            consumer.put(batch.highs[i], batch.lows[i], address);
                        }
                    }
                });
        rows += file.rowCount();
    }

    private void addExisting(long high, long low, long address) throws IOException {
        if (tombstoneId != 0 && isStaged(IndexedFile.id(addresses.latest(high, low)))) {
            marksChanged = true;
            markDeleted(address);
        } else {
            addresses.add(high, low, address);
        }
    }

    private void markDeleted(long address) {
        IndexedFile file = byId.get(IndexedFile.id(address));
        if (file != null && file.markDeleted(IndexedFile.row(address))) {
            touched.add(file);
        }
    }

    private IndexedFile register(AddFile add) {
        IndexedFile file = new IndexedFile(nextId(), new FileVersion(log, add));
        byId.put(file.id(), file);
        return file;
    }

    private void forget(String path) {
        IndexedFile file = byPath.remove(path);
        if (file != null) {
            byId.remove(file.id());
            rows -= file.rowCount();
            marksChanged |= touched.remove(file);
        }
    }

    private boolean isLive(long address) {
        int id = IndexedFile.id(address);
        return id == tombstoneId || byId.containsKey(id);
    }

    private boolean isStaged(int id) {
        return tombstoneId != 0 && id >= tombstoneId && id - tombstoneId <= staged.size();
    }

    /** An id is never used again, since the index still holds addresses with it. */
    private int nextId() {
        lastId = Math.incrementExact(lastId);
        return lastId;
    }

    /**
     * Estimates live rows, to size the index. The log's count is capped by the file's size, so that
     * a wrong one cannot fill the disk.
     */
    private static long expectedRows(List<AddFile> files) {
        long expected = 0;
        for (AddFile file : files) {
            long count = FileStats.liveRecords(file).orElse(0);
            expected += Math.max(0, Math.min(count, Byte.SIZE * file.size()));
        }
        return expected;
    }

    @Override
    public void close() throws IOException {
        addresses.close();
    }
}
