package io.deltaj.flink.sink.upsert;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.upsert.keys.KeyReader;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;

/**
 * Refuses a new primary key whose values repeat in the table, because the planner relies on a key
 * being unique. It reads only the key columns, and keeps their hashes off the heap.
 */
@Internal
public final class UniqueKeyCheck {
    private static final long SEEN = 1;

    private UniqueKeyCheck() {}

    /**
     * Checks the rows of a snapshot. Keys with a null are skipped: the commit refuses them under
     * NOT NULL.
     *
     * @param altered the table's metadata after the change, which has the key's columns
     */
    public static void run(DeltaLog log, Snapshot table, Metadata altered, PrimaryKey key) {
        try (CloseableIterator<AddFile> files = table.scanWithoutStats()) {
            run(log, files, altered, key);
        }
    }

    /** Checks the live rows of some files, which need not be committed. */
    public static void run(
            DeltaLog log, Iterator<AddFile> files, Metadata altered, PrimaryKey key) {
        KeyReader reader = new KeyReader(log, altered, key, KeyHasher.random());
        try (LongHashTable seen =
                new LongHashTable(Path.of(System.getProperty("java.io.tmpdir")))) {
            while (files.hasNext()) {
                reader.read(
                        new FileVersion(log, files.next()),
                        KeyReader.EVERY_KEY,
                        batch -> {
                            if (!addAll(batch, seen)) {
                                throw TableError.of(
                                                log.root(),
                                                "cannot get the primary key %s, because several rows have the same key",
                                                key)
                                        .remedy(
                                                "Find them with GROUP BY and HAVING COUNT(*) > 1, and delete all but one");
                            }
                        });
            }
        } catch (IOException e) {
            throw TableError.cannot("check that " + key + " is unique in", log.root(), "%s", e)
                    .causedBy(e)
                    .remedy("Run the statement again");
        }
    }

    /** Returns false if a key was seen before. */
    private static boolean addAll(KeyReader.Batch batch, LongHashTable seen) throws IOException {
        long expected = seen.size() + batch.count();
        seen.reserve(batch.count());
        batch.forEach(seen, (high, low, row) -> seen.put(high, low, SEEN));
        return seen.size() == expected;
    }
}
