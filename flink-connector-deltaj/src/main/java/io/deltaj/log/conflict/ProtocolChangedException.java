package io.deltaj.log.conflict;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

/** Another writer created the table first, or both transactions changed its protocol. */
@Supported
public final class ProtocolChangedException extends ConflictException {
    private static final long serialVersionUID = 1L;

    @Internal
    public ProtocolChangedException(String table, long version) {
        super(table, version, version == 0 ? "created the table" : "changed the protocol");
    }
}
