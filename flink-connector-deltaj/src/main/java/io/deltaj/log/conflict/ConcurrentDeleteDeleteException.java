package io.deltaj.log.conflict;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

/** Another writer removed or changed a file that this transaction removes. */
@Supported
public final class ConcurrentDeleteDeleteException extends ConflictException {
    private static final long serialVersionUID = 1L;

    @Internal
    public ConcurrentDeleteDeleteException(String table, long version, String file) {
        super(table, version, "removed or changed " + file + ", as this operation does");
    }
}
