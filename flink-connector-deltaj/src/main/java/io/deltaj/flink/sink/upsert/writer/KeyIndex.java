package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyBounds;
import io.deltaj.flink.data.key.RoutingHash;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.KeyReader;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.RowAddress;

import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.function.Predicate;

/**
 * Maps the keys of one writer's shard to their rows. It is a cache that fills on demand: a page's
 * keys are read when a changed key falls within the page's statistics. Of the pages that were read,
 * it has every row of the shard that is not {@linkplain IndexedFile#gone gone}.
 *
 * <p>After a method has failed, the index must be closed.
 */
final class KeyIndex implements Closeable {
    /** The address of a deleted key. No file has its number, so a rebuild drops it. */
    private static final long NOWHERE = 1;

    private final HashRange shard;
    private final ShardFiles files;
    private final KeyAddresses addresses;
    private final KeyReader.KeyTest inShard;
    private long repeatedRows;

    KeyIndex(KeyedTable table, HashRange shard, Path directory) throws IOException {

        this.shard = shard;
        this.files = new ShardFiles(table, shard);
        this.addresses =
                new KeyAddresses(
                        directory, address -> files.withNumber(RowAddress.file(address)) != null);
        this.inShard = (key, length) -> shard.contains(RoutingHash.ofEncoded(key, length));
    }

    HashRange shard() {
        return shard;
    }

    ShardFiles files() {
        return files;
    }

    /**
     * Reads the pages that may have keys in a range and have wanted bounds.
     *
     * @param beforeFile called before each access to a file
     */
    void fill(
            KeyedTable table,
            HashRange range,
            Predicate<KeyBounds> wanted,
            ThrowingRunnable<IOException> beforeFile)
            throws IOException {
        Map<IndexedFile, KeyReader.Rows> needed = new LinkedHashMap<>();
        double expected = 0;
        for (IndexedFile file : files.all()) {
            if (file.range().overlaps(range)) {
                beforeFile.run();
                Optional<KeyReader.Rows> rows = file.takePages(table, wanted);
                if (rows.isPresent()) {
                    needed.put(file, rows.get());
                    expected += (double) rows.get().estimatedCount() * shard.shareOf(file.range());
                }
            }
        }
        addresses.reserve((long) expected, indexedRows());
        for (Map.Entry<IndexedFile, KeyReader.Rows> pages : needed.entrySet()) {
            beforeFile.run();
            read(table, pages.getKey(), pages.getValue());
        }
    }

    private void read(KeyedTable table, IndexedFile file, KeyReader.Rows rows) throws IOException {
        if (!file.hasIndexedRows()) {
            file.setGone(files.goneFrom(file));
        }
        table.reader()
                .read(
                        rows,
                        file.gone(),
                        shard.covers(file.range()) ? KeyReader.EVERY_KEY : inShard,
                        batch -> add(file, batch));
    }

    private void add(IndexedFile file, KeyReader.Batch batch) throws IOException {
        if (!addresses.hasRoomFor(batch.count())) {
            addresses.reserve(batch.count(), indexedRows());
        }
        addresses.forEach(
                batch,
                (high, low, row) -> {
                    long earlier = addresses.add(high, low, RowAddress.of(file.number(), row));
                    IndexedFile other =
                            earlier == LongHashTable.ABSENT ? null : fileOfLive(earlier);
                    // A pending flush's commit removes the rows that others wrote with its keys.
                    if (other != null && !files.isPending(other.path())) {
                        repeatedRows++;
                    }
                });
        file.countIndexed(batch.count());
    }

    /**
     * Points the keys at their new rows, and visits the live rows that they had. The index must
     * have been {@linkplain #fill filled} for these keys.
     *
     * @param keys hashed with the same secret as the index
     */
    void replace(ChangedKeys keys, List<FileVersion> written, ChangedKeys.Visitor visitor)
            throws IOException {
        addresses.reserve(keys.operations().size(), indexedRows());
        Map<String, Integer> numbers = new HashMap<>();
        written.stream()
                .map(files::addWritten)
                .forEach(file -> numbers.put(file.path(), file.number()));
        int[] renumbered =
                keys.files().stream().mapToInt(path -> numbers.getOrDefault(path, 0)).toArray();

        // Both tables are in the order of the hashes, so this walks through the index only once.
        addresses.forEach(
                keys.operations(),
                (high, low, operation) -> {
                    int number = renumbered[RowAddress.file(operation)];
                    addresses.replace(
                            high,
                            low,
                            number == 0
                                    ? NOWHERE
                                    : RowAddress.of(number, RowAddress.row(operation)),
                            visitLive(visitor, operation));
                });
    }

    /** Visits the live rows of keys for which the index has been {@linkplain #fill filled}. */
    void visit(ChangedKeys keys, ChangedKeys.Visitor visitor) throws IOException {
        addresses.forEach(
                keys.operations(),
                (high, low, operation) -> addresses.get(high, low, visitLive(visitor, operation)));
    }

    private LongConsumer visitLive(ChangedKeys.Visitor visitor, long operation) {
        return address -> {
            IndexedFile file = fileOfLive(address);
            if (file != null) {
                visitor.accept(file.path(), RowAddress.row(address), operation);
            }
        };
    }

    private @Nullable IndexedFile fileOfLive(long address) {
        IndexedFile file = files.withNumber(RowAddress.file(address));
        return file == null || file.gone().contains(RowAddress.row(address)) ? null : file;
    }

    private long indexedRows() {
        return files.all().stream().mapToLong(IndexedFile::indexedRows).sum();
    }

    /** Counts the rows that repeated another row's key when they were read. */
    long repeatedRows() {
        return repeatedRows;
    }

    long bytes() {
        return addresses.bytes();
    }

    @Override
    public void close() throws IOException {
        addresses.close();
    }
}
