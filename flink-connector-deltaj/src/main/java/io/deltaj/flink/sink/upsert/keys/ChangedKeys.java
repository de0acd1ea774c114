package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.rewrite.FileVersion;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** The keys that a flush or a commit changes, each with its last operation. */
@Internal
public final class ChangedKeys {
    public static final String NO_FILE = "";

    private final LongHashTable operations;
    private final List<String> files;
    private final KeyRanges ranges;
    private @Nullable HashFilter filter;
    private long lookups;

    /**
     * Takes keys, to which the caller may add.
     *
     * @param operations maps a key's hash to the {@link RowAddress} of the row that it was put with
     * @param files the decoded paths by file number. A key whose address has {@link #NO_FILE} was
     *     deleted
     * @param ranges tells from their statistics which files and pages may hold these keys
     */
    public ChangedKeys(LongHashTable operations, List<String> files, KeyRanges ranges) {
        this.operations = operations;
        this.files = files;
        this.ranges = ranges;
    }

    public LongHashTable operations() {
        return operations;
    }

    public List<String> files() {
        return files;
    }

    public KeyRanges ranges() {
        return ranges;
    }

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
            HashFilter present = filterFor(pages.get().estimatedCount());
            KeyReader.Visitor lookup = matching(file.entry().key().path(), visitor);
            table.reader()
                    .read(
                            pages.get(),
                            file.deleted(),
                            KeyReader.EVERY_KEY,
                            batch -> {
                                if (present != null) {
                                    batch.retain(present);
                                }
                                lookup.accept(batch);
                            });
        }
    }

    private @Nullable HashFilter filterFor(long moreLookups) throws IOException {
        if (filter != null && filter.entries() != operations.size()) {
            filter = null;
            lookups = 0;
        }
        lookups += moreLookups;
        if (filter == null && HashFilter.paysOff(operations, lookups)) {
            filter = new HashFilter(operations);
        }
        return filter;
    }
}
