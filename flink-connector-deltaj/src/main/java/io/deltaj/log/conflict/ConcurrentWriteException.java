package io.deltaj.log.conflict;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

/** Another writer took the version, and this transaction cannot be retried at a later one. */
@Supported
public final class ConcurrentWriteException extends ConflictException {
    private static final long serialVersionUID = 1L;

    @Internal
    public ConcurrentWriteException(String table, long version, String reason) {
        super(table, version, "came first, and " + reason);
    }
}
