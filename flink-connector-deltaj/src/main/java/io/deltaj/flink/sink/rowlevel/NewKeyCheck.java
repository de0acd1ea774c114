package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.upsert.keys.KeyReader;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.UnreadPages;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;

import org.apache.flink.table.types.logical.RowType;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Refuses a statement that would leave two rows with one primary key. The statement may not have
 * read the row that has a key already, so this looks for the keys of the new files in the whole
 * table, in the pages whose statistics allow one of them.
 */
final class NewKeyCheck implements Closeable {
    private static final long NEW = 1;

    private final KeyedTable table;
    private final KeyRanges ranges;
    private final LongHashTable newKeys;
    private final Map<String, FileDeletion> deletions = new HashMap<>();

    /** The files that had one of the keys in their bounds and none in their rows. */
    private final Set<Object> searched = new HashSet<>();

    private NewKeyCheck(CommitterContext context, Metadata metadata, PrimaryKey key)
            throws IOException {
        this.table =
                KeyedTable.of(context.log(), metadata, context.zone(), key, KeyHasher.random());
        this.ranges = new KeyRanges(key, table.metadata());
        this.newKeys = new LongHashTable(context.resources().temporaryDirectory());
    }

    /** Reads the keys of the new files, and throws if one of them repeats. */
    static NewKeyCheck of(
            CommitterContext context, Metadata metadata, PrimaryKey key, StatementEdits changes)
            throws IOException {
        NewKeyCheck check = new NewKeyCheck(context, metadata, key);
        try {
            changes.deletions.forEach(
                    deletion -> check.deletions.put(deletion.before().key().path(), deletion));
            for (AddFile file : changes.newFiles) {
                check.add(file);
            }
            return check;
        } catch (IOException | RuntimeException e) {
            check.close();
            throw e;
        }
    }

    private void add(AddFile file) throws IOException {
        table.reader()
                .read(
                        new FileVersion(table.log(), file),
                        (key, length) -> {
                            ranges.add(key, length);
                            return true;
                        },
                        batch -> {
                            newKeys.reserve(batch.count());
                            batch.forEach(
                                    newKeys,
                                    (high, low, row) -> {
                                        if (newKeys.put(high, low, NEW) != LongHashTable.ABSENT) {
                                            throw repeated(file, row);
                                        }
                                    });
                        });
    }

    /** Searches a version in which the files that the statement changes are as it read them. */
    void checkAgainst(Snapshot latest) throws IOException {
        try (CloseableIterator<AddFile> files = latest.scan()) {
            while (files.hasNext()) {
                AddFile live = files.next();
                FileDeletion deletion = deletions.get(live.key().path());
                AddFile file = deletion == null ? live : deletion.after();
                if (file != null && !searched.contains(file.key())) {
                    search(file);
                }
            }
        }
    }

    private void search(AddFile file) throws IOException {
        Optional<KeyReader.Rows> pages = new UnreadPages(table, file).take(table, file, ranges);
        if (pages.isEmpty()) {
            return;
        }
        table.reader()
                .read(
                        pages.get(),
                        new FileVersion(table.log(), file).deleted(),
                        KeyReader.EVERY_KEY,
                        batch ->
                                batch.forEach(
                                        newKeys,
                                        (high, low, row) -> {
                                            if (newKeys.get(high, low) != LongHashTable.ABSENT) {
                                                throw repeated(file, row);
                                            }
                                        }));
        searched.add(file.key());
    }

    private DeltaException repeated(AddFile file, long index) throws IOException {
        RowType type = table.key().typeIn(table.metadata().schema());
        return TableError.cannot(
                        "merge into",
                        table.log().root(),
                        "two rows would have the primary key (%.200s)",
                        RowText.of(table.log(), table.metadata(), type, file, index))
                .remedy(
                        "Nothing was changed. Keep one source row for each key, and let ON match the row that has it");
    }

    @Override
    public void close() throws IOException {
        newKeys.close();
    }
}
