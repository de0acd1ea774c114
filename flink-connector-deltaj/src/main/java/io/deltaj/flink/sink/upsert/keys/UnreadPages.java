package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.KeyBounds;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.key.KeyStatistics;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The pages of one data file whose keys have not been read, with the bounds of those keys. */
@Internal
public final class UnreadPages {
    /** Finding the pages of a smaller file would take about as long as reading all its keys. */
    private static final long SMALL_FILE_BYTES = 256 << 10;

    private KeyBounds ofFile;

    /** Null until the file's index of pages is needed. */
    private @Nullable List<KeyStatistics.Page> pages;

    public UnreadPages(KeyedTable table, AddFile file) {
        this.ofFile = table.statistics().ofFile(file);
    }

    /**
     * Takes other statistics. The earlier ones may have left out deleted rows that are live again.
     */
    public void setEntry(KeyedTable table, AddFile file) {
        ofFile = table.statistics().ofFile(file);
    }

    /** Returns the rows of the pages that may hold one of the keys. They then count as read. */
    public Optional<KeyReader.Rows> take(KeyedTable table, AddFile file, KeyRanges keys)
            throws IOException {
        return take(table, file, keys::mayMatch);
    }

    public Optional<KeyReader.Rows> take(
            KeyedTable table, AddFile file, Predicate<KeyBounds> wanted) throws IOException {
        if ((pages != null && pages.isEmpty()) || !wanted.test(ofFile)) {
            return Optional.empty();
        }
        if (pages == null && file.size() < SMALL_FILE_BYTES) {
            pages = List.of();
            return Optional.of(new KeyReader.Rows(file, null));
        }
        DeletionVector rows = new DeletionVector();
        List<KeyStatistics.Page> rest = new ArrayList<>();
        for (KeyStatistics.Page page : pages == null ? table.statistics().pages(file) : pages) {
            if (wanted.test(page.bounds())) {
                rows.addRange(page.firstRow(), page.firstRow() + page.rowCount());
            } else {
                rest.add(page);
            }
        }
        pages = rest;
        return rows.isEmpty() ? Optional.empty() : Optional.of(new KeyReader.Rows(file, rows));
    }
}
