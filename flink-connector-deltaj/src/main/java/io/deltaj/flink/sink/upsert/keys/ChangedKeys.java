package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.Internal;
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
@Internal
public record ChangedKeys(LongHashTable operations, List<String> files, KeyRanges ranges) {
    public static final String NO_FILE = "";

    public boolean isPut(long operation) {
        return !fileOf(operation).equals(NO_FILE);
    }

    public String fileOf(long operation) {
        return files.get(RowAddress.file(operation));
    }

    /** Takes a stored row that has one of the keys, with that key's operation. */
    public interface Visitor {
        void accept(String path, long row, long operation);
    }

    /** Returns a visitor of one file's keys that passes on the rows with one of these keys. */
    public KeyReader.Visitor matching(String path, Visitor visitor) {
        return batch ->
                batch.forEach(
                        operations,
                        (high, low, row) -> {
                            long operation = operations.get(high, low);
                            if (operation != LongHashTable.ABSENT) {
                                visitor.accept(path, row, operation);
                            }
                        });
    }

    /** Visits the live rows of a file that have one of the keys. It reads only pages that may. */
    public void findIn(KeyedTable table, FileVersion file, Visitor visitor) throws IOException {
        Optional<KeyReader.Rows> pages =
                new UnreadPages(table, file.entry()).take(table, file.entry(), ranges);
        if (pages.isPresent()) {
            table.reader()
                    .read(
                            pages.get(),
                            file.deleted(),
                            KeyReader.EVERY_KEY,
                            matching(file.entry().key().path(), visitor));
        }
    }
}
