package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

/** The table that a transaction read was deleted, and maybe made anew. Nothing was committed. */
@Supported
public final class TableReplacedException extends DeltaException {
    private static final long serialVersionUID = 1L;

    @Internal
    public TableReplacedException(String table, long readVersion) {
        super(
                ("Table %s was deleted or created anew since its version %s was read. Nothing was"
                                + " committed. Start again on the table that is there now.")
                        .formatted(table, readVersion));
    }
}
