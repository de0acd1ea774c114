package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.rewrite.FileVersion;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * The keys that a flush or a commit changes, each with its last operation.
 *
 * @param operations maps a key's hash to the {@link RowAddress} of the row that it was put with
 * @param files the decoded paths by file number. A key whose address has {@link #NO_FILE} was
 *     deleted
 * @param ranges tells from their statistics which files and pages may hold these keys
 */
record ChangedKeys(LongHashTable operations, List<String> files, KeyRanges ranges) {
    static final String NO_FILE = "";

    boolean isPut(long operation) {
        return !fileOf(operation).equals(NO_FILE);
    }

    String fileOf(long operation) {
        return files.get(RowAddress.file(operation));
    }

    /** Takes a stored row that has one of the keys, with that key's operation. */
    interface Visitor {
        void accept(long row, long operation);
    }

    /** Returns a reader of keys that passes on the rows with one of these keys. */
    KeyReader.Visitor matching(Visitor visitor) {
        return batch ->
                batch.forEach(
                        operations,
                        (high, low, row) -> {
                            long operation = operations.get(high, low);
                            if (operation != LongHashTable.ABSENT) {
                                visitor.accept(row, operation);
                            }
                        });
    }

    /** Visits the live rows of a file that have one of the keys. It reads only pages that may. */
    void findIn(KeyedTable table, FileVersion file, Visitor visitor) throws IOException {
        Optional<KeyReader.Rows> pages =
                new UnreadPages(table, file.entry()).take(table, file.entry(), ranges);
        if (pages.isPresent()) {
            table.reader()
                    .read(pages.get(), file.deleted(), KeyReader.EVERY_KEY, matching(visitor));
        }
    }
}
