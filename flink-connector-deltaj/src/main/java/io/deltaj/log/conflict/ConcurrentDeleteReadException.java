package io.deltaj.log.conflict;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

/** Another writer removed or changed a file that this transaction read. */
@Supported
public final class ConcurrentDeleteReadException extends ConflictException {
    private static final long serialVersionUID = 1L;

    @Internal
    public ConcurrentDeleteReadException(String table, long version, String file) {
        super(table, version, "removed or changed " + file + ", which this operation read");
    }
}
