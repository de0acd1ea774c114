package io.deltaj.log.conflict;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

/** Another writer used the same application id or metadata domain. */
@Supported
public final class ConcurrentTransactionException extends ConflictException {
    private static final long serialVersionUID = 1L;

    @Internal
    public ConcurrentTransactionException(String table, long version, String what) {
        super(table, version, "also wrote " + what);
    }
}
