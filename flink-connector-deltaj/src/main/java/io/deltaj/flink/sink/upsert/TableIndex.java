package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.key.KeyHasher;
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
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;

/**
 * Where each key's rows are in one version of the table, and what one pending commit does to that.
 *
 * <p>Every live row is in the index or doomed; the index may also hold rows that others have since
 * deleted. Staging a commit points its keys at their new rows, or at a tombstone, and dooms the
 * former ones. If another commit gets there first, the staged keys stay, and those rows of its new
 * files that have one are doomed too. Staging cannot be undone, nor can a step that failed.
 */
final class TableIndex implements Closeable {
    private final DeltaLog log;
    private final List<String> key;
    private final KeyHasher hasher = KeyHasher.random();
    private final KeyIndex index;
    private final Map<String, IndexedFile> byPath = new HashMap<>();
    private final Map<Integer, IndexedFile> byId = new HashMap<>();
    private KeyReader reader;
    private long version = -1;
    private int lastId;

    /** Of all files in {@link #byId}, deleted or not, and the staged tombstones. */
    private long rows;

    private final List<IndexedFile> staged = new ArrayList<>();
    private final Set<IndexedFile> touched = new LinkedHashSet<>();
    private long tombstones;

    /** Tombstones have this id, and the staged files the next ones. 0 if nothing is staged. */
    private int tombstoneId;

    private boolean affected;

    TableIndex(DeltaLog log, Metadata metadata, List<String> key, Path directory)
            throws IOException {
        this.log = log;
        this.key = key;
        this.reader = new KeyReader(log, metadata, key, hasher);
        this.index = new KeyIndex(directory, this::isLive);
    }

    Metadata metadata() {
        return reader.metadata();
    }

    /** Takes metadata under which the files hold the same keys. */
    void useMetadata(Metadata metadata) {
        if (!metadata.equals(metadata())) {
            reader = new KeyReader(log, metadata, key, hasher);
        }
    }

    long version() {
        return version;
    }

    /** Catches up with a snapshot. Tells whether the staged commit now replaces other rows. */
    boolean advance(Snapshot snapshot) throws IOException {
        FileDifference difference = FileDifference.of(log, byPath, version, snapshot);
        affected = false;
        difference.removed().forEach(this::forget);
        List<AddFile> unread = new ArrayList<>();
        difference
                .added()
                .forEach(
                        (path, add) -> {
                            IndexedFile file = byPath.get(path);
                            affected |= touched.contains(file);
                            if (file == null || !file.follow(add)) {
                                forget(path);
                                unread.add(add);
                            }
                        });
        if (version < 0) {
            index.reserve(expectedRows(unread), rows);
        }
        for (AddFile add : unread) {
            IndexedFile file = register(add);
            byPath.put(add.key().path(), file);
            read(file, this::addExisting);
        }
        version = snapshot.getVersion();
        return affected && difference.changesData();
    }

    /** Applies results in their order, to be {@link #settle}d once they are committed. */
    void stage(List<WriteResult.Upserted> results) throws IOException {
        tombstoneId = nextId();
        long tombstone = IndexedFile.address(tombstoneId, 0);
        LongConsumer doom = this::doom;
        for (WriteResult.Upserted result : results) {
            // Whatever they replace, these keys are distinct.
            index.reserve(Math.max(0, expectedRows(result.files()) - rows), rows + tombstones);
            for (String uri : result.deletedKeyFiles()) {
                DeletedKeys.read(
                        log.storage(),
                        log.root(),
                        uri,
                        key,
                        bytes -> {
                            index.reserve(1, rows + tombstones++);
                            hasher.hash(bytes, bytes.length);
                            index.replace(hasher.high(), hasher.low(), tombstone, doom);
                        });
            }
            for (AddFile add : result.files()) {
                IndexedFile file = register(add);
                staged.add(file);
                read(file, (high, low, address) -> index.replace(high, low, address, doom));
            }
        }
    }

    /** Returns the files that the staged commit adds. */
    List<IndexedFile> staged() {
        return staged;
    }

    /** Returns the table's files in which the staged commit dooms rows. */
    List<IndexedFile> touched() {
        return touched.stream().filter(file -> !isStaged(file.id())).toList();
    }

    /** Returns the address that a key now has: that of a row, of a tombstone, or 0. */
    long address(byte[] keyBytes, int length) {
        hasher.hash(keyBytes, length);
        return index.latest(hasher.high(), hasher.low());
    }

    /**
     * Makes the staged commit part of the table. The version stays, so that the next {@link
     * #advance} reads the commit and learns what was added to its entries, such as row ids.
     */
    void settle(Collection<FileChange> changes) {
        staged.forEach(file -> byPath.put(file.add().key().path(), file));
        touched.forEach(file -> file.settle(file.add()));
        for (FileChange change : changes) {
            if (change.after() == null) {
                forget(change.before().key().path());
            } else {
                change.file().settle(change.after());
            }
        }
        staged.clear();
        touched.clear();
        tombstoneId = 0;
        tombstones = 0;
    }

    /** Is exact after the first {@link #advance}: how many rows repeat another's key. */
    long repeatedRows() {
        return index.repeats();
    }

    long bytes() {
        return index.bytes();
    }

    private interface Entry {
        void put(long high, long low, long address) throws IOException;
    }

    private void read(IndexedFile file, Entry entry) throws IOException {
        long others = rows;
        reader.read(
                file,
                (highs, lows, addresses, count) -> {
                    index.reserve(count, others + file.rowCount() + tombstones);
                    for (int from = 0; from < count; from += KeyTable.PREFETCH_GROUP) {
                        int to = Math.min(count, from + KeyTable.PREFETCH_GROUP);
                        index.prefetch(highs, from, to);
                        for (int i = from; i < to; i++) {
                            entry.put(highs[i], lows[i], addresses[i]);
                        }
                    }
                });
        rows += file.rowCount();
    }

    private void addExisting(long high, long low, long address) throws IOException {
        if (tombstoneId != 0 && isStaged(IndexedFile.id(index.latest(high, low)))) {
            affected = true;
            doom(address);
        } else {
            index.add(high, low, address);
        }
    }

    private void doom(long address) {
        IndexedFile file = byId.get(IndexedFile.id(address));
        if (file != null && file.doom(IndexedFile.row(address))) {
            touched.add(file);
        }
    }

    private IndexedFile register(AddFile add) {
        IndexedFile file = new IndexedFile(nextId(), add, log);
        byId.put(file.id(), file);
        return file;
    }

    private void forget(String path) {
        IndexedFile file = byPath.remove(path);
        if (file != null) {
            byId.remove(file.id());
            rows -= file.rowCount();
            affected |= touched.remove(file);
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

    /** Only a hint, so a wild count in the log is capped before it can fill the disk. */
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
        index.close();
    }
}
