package io.deltaj.log.conflict;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

/** Another writer added a file that this transaction would have read. */
@Supported
public final class ConcurrentAppendException extends ConflictException {
    private static final long serialVersionUID = 1L;

    @Internal
    public ConcurrentAppendException(String table, long version, String file) {
        super(table, version, "added " + file + ", which this operation should have read");
    }
}
