package io.deltaj.parquet.read;

import io.deltaj.common.Internal;

/** The rows of a file that a reader must give, by their index in the file. */
@Internal
public interface WantedRows {
    WantedRows ALL =
            new WantedRows() {
                @Override
                public long next(long from) {
                    return from;
                }

                @Override
                public long previous(long from) {
                    return from;
                }
            };

    /** Returns the first wanted row at or after {@code from}, or {@code Long.MAX_VALUE}. */
    long next(long from);

    /** Returns the last wanted row at or before {@code from}, or -1. */
    long previous(long from);
}
