package io.deltaj.log.conflict;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Supported;
import io.deltaj.common.TableError;

/** Another writer committed first. Nothing was changed, and a new transaction may try again. */
@Supported
public abstract class ConflictException extends DeltaException {
    private static final long serialVersionUID = 1L;

    /** The predicate says what the concurrent version did, such as "changed the protocol". */
    ConflictException(String table, long version, String predicate) {
        super(
                TableError.conflict(
                                table,
                                "version %s, from a concurrent writer, %s",
                                version,
                                predicate)
                        .message("Nothing was changed. Run the operation again"));
    }
}
