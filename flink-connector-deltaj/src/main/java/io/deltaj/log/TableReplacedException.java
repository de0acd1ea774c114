package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.Supported;
import io.deltaj.common.TableError;

/** The table that a transaction read was deleted, and perhaps recreated. Nothing was committed. */
@Supported
public final class TableReplacedException extends DeltaException {
    private static final long serialVersionUID = 1L;

    @Internal
    public TableReplacedException(String table, long readVersion) {
        super(
                TableError.of(
                                table,
                                "was deleted or created anew since its version %s was read",
                                readVersion)
                        .message(
                                "Nothing was committed. Start again on the table that is there now"));
    }
}
