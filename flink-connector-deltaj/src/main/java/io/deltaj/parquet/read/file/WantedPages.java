package io.deltaj.parquet.read.file;

import io.deltaj.common.Internal;

import java.util.BitSet;
import java.util.function.LongUnaryOperator;

/** The pages of a column chunk that hold a wanted row. Rows count from the row group's start. */
@Internal
public final class WantedPages {
    private final PageLocations locations;
    private final BitSet wanted = new BitSet();

    /** {@code nextRow} gives the first wanted row at or after a row. */
    public WantedPages(PageLocations locations, LongUnaryOperator nextRow) {
        this.locations = locations;
        for (int page = 0; page < locations.count(); page++) {
            long first = locations.firstRow(page);
            wanted.set(page, nextRow.applyAsLong(first) < first + locations.rowCount(page));
        }
    }

    public PageLocations locations() {
        return locations;
    }

    boolean contains(int page) {
        return wanted.get(page);
    }

    /** Returns where the wanted pages that follow one another from this row on end. */
    public long endOfStretch(long row) {
        return locations.firstRow(wanted.nextClearBit(locations.pageOf(row)));
    }
}
