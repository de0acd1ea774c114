package io.deltaj.flink.data.key;

import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.stats.ColumnRanges;
import io.deltaj.log.stats.ColumnStats;
import io.deltaj.parquet.read.PageStats;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds the bounds of a key in a table's files and in their pages. It is thread-safe. */
@Internal
public final class KeyStatistics {
    private final Storage storage;
    private final ReadPlan plan;
    private final List<KeyOrder> orders;
    private final ColumnRanges ranges;

    /** Consecutive rows of a file that lie in one Parquet page of each column of the key. */
    public record Page(long firstRow, long rowCount, KeyBounds bounds) {}

    /**
     * The metadata must have the key's columns, and be seen from the session's {@link
     * io.deltaj.log.partition.TableZone}.
     */
    public KeyStatistics(DeltaLog log, Metadata metadata, PrimaryKey key) {
        this.storage = log.storage();
        this.plan = ReadPlan.of(log.root(), metadata, key.typeIn(metadata.schema()));
        this.orders = KeyOrder.of(key, metadata);
        this.ranges = new ColumnRanges(metadata, key.fieldsIn(metadata.schema()).orElseThrow());
    }

    /**
     * Returns bounds from the log alone. They need not cover the rows that this entry's deletion
     * vector deletes.
     */
    public KeyBounds ofFile(AddFile file) {
        return bounds(ranges.ofFile(file));
    }

    /**
     * Returns pages that tile all rows of the file, deleted or not, in order. A row group without
     * page indexes is one page.
     */
    public List<Page> pages(AddFile file) throws IOException {
        List<Page> pages = new ArrayList<>();
        for (PageStats page : DataFileReader.pageStats(storage, plan, file)) {
            pages.add(
                    new Page(page.firstRow(), page.rowCount(), bounds(ranges.ofPage(file, page))));
        }
        return pages;
    }

    private KeyBounds bounds(Optional<List<ColumnStats>> columns) {
        return columns.map(stats -> KeyBounds.of(orders, stats)).orElse(KeyBounds.NO_KEYS);
    }
}
