package io.deltaj.flink.sink.upsert.commit;

import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.merge.EventFiles;
import io.deltaj.flink.data.merge.MergeInput;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.committable.WrittenTotals;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.DeletedKeys;
import io.deltaj.flink.sink.upsert.keys.KeyReader;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.RowAddress;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * The keys of the flushes in one commit. The committer reads a flush's keys from its files only if
 * it cannot go by the hint alone.
 */
final class StagedKeys implements Closeable {
    private final KeyHasher hasher;
    private final List<WriteResult.Upserted> flushes;
    private final ChangedKeys keys;

    /** For each flush, the file number of its deletes. Its data files have the following ones. */
    private final int[] firstNumbers;

    private final BitSet read = new BitSet();
    private final RowSet superseded = new RowSet();

    /** Takes the flushes in their order, and the hasher of every table that it is given. */
    StagedKeys(
            KeyedTable table, KeyHasher hasher, List<WriteResult.Upserted> flushes, Path directory)
            throws IOException {
        this.hasher = hasher;
        this.flushes = flushes;
        this.firstNumbers = new int[flushes.size()];
        // Files are numbered in order, so of two operations on a key the later is the greater.
        List<String> files = new ArrayList<>(List.of(ChangedKeys.NO_FILE));
        for (int i = 0; i < firstNumbers.length; i++) {
            firstNumbers[i] = files.size();
            files.add(ChangedKeys.NO_FILE);
            flushes.get(i).files().forEach(file -> files.add(file.key().path()));
        }
        this.keys =
                new ChangedKeys(
                        new LongHashTable(directory),
                        files,
                        new KeyRanges(table.key(), table.metadata()));
    }

    /** Returns the keys that have been read. */
    ChangedKeys keys() {
        return keys;
    }

    boolean anyWereRead() {
        return !read.isEmpty();
    }

    /** Returns the new rows that a later operation among those read supersedes. */
    RowSet superseded() {
        return superseded;
    }

    /** Reads the keys of these flushes, unless it has them. */
    void read(KeyedTable table, BitSet wanted) throws IOException {
        int[] unread = wanted.stream().filter(flush -> !read.get(flush)).toArray();
        keys.operations()
                .reserve(
                        Arrays.stream(unread)
                                .mapToLong(
                                        flush ->
                                                WrittenTotals.of(flushes.get(flush).files()).rows())
                                .sum());
        for (int flush : unread) {
            read.set(flush);
            readDeletes(table, flushes.get(flush), RowAddress.of(firstNumbers[flush], 0));
            List<AddFile> files = flushes.get(flush).files();
            for (int i = 0; i < files.size(); i++) {
                int number = firstNumbers[flush] + 1 + i;
                readKeys(
                        table.reader(),
                        new FileVersion(table.log(), files.get(i)),
                        row -> RowAddress.of(number, row));
            }
        }
    }

    private void readDeletes(KeyedTable table, WriteResult.Upserted flush, long operation)
            throws IOException {
        MergeInput merge = flush.merge();
        if (merge != null) {
            // These keys are the flush's whatever their events do, and a put in a data file counts
            // as later.
            KeyReader reader =
                    new KeyReader(
                            table.log(),
                            EventFiles.layoutOf(table.metadata()),
                            table.key(),
                            hasher);
            for (AddCdcFile file : merge.eventFiles()) {
                readKeys(
                        reader,
                        new FileVersion(table.log(), EventFiles.asDataFile(file)),
                        row -> operation);
            }
        }
        for (String uri : flush.deletedKeyFiles()) {
            DeletedKeys.read(
                    table.log().storage(),
                    table.log().root(),
                    uri,
                    table.key(),
                    bytes -> {
                        keys.ranges().add(bytes, bytes.length);
                        hasher.hash(bytes, bytes.length);
                        keys.operations().reserve(1);
                        apply(hasher.high(), hasher.low(), operation);
                    });
        }
    }

    private void readKeys(KeyReader reader, FileVersion file, LongUnaryOperator operationAt)
            throws IOException {
        reader.read(
                file,
                (bytes, length) -> {
                    keys.ranges().add(bytes, length);
                    return true;
                },
                batch -> {
                    keys.operations().reserve(batch.count());
                    batch.forEach(
                            keys.operations(),
                            (high, low, row) -> apply(high, low, operationAt.applyAsLong(row)));
                });
    }

    private void apply(long high, long low, long operation) {
        long other = keys.operations().put(high, low, operation);
        if (other > operation) {
            keys.operations().put(high, low, other);
        }
        long earlier = Math.min(other, operation);
        if (other != LongHashTable.ABSENT && keys.isPut(earlier)) {
            superseded.add(keys.fileOf(earlier), RowAddress.row(earlier));
        }
    }

    @Override
    public void close() throws IOException {
        keys.operations().close();
    }
}
