package io.deltaj.parquet.read;

import io.deltaj.common.Internal;
import io.deltaj.parquet.LeafStats;

import java.util.List;
import java.util.Optional;

/** The footer's statistics of one row group, in the names and types that were requested. */
@Internal
public interface RowGroupStats {

    long rowCount();

    /**
     * Returns the statistics of a requested primitive field outside lists and maps, by its path of
     * requested names; otherwise empty. A field that the file lacks counts as all null.
     */
    Optional<LeafStats> column(List<String> path);
}
